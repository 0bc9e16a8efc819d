//! The program that other projects install.

fn main() -> std::process::ExitCode {
    owlet::main()
}
