//! `cargo xtask`: Owlet, and this repository's chores.

fn main() -> std::process::ExitCode {
    owlet::xtask_main()
}
