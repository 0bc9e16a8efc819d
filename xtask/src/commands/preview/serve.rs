//! A folder over HTTP, for this machine only.

use std::fs::{self, File};
use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use tiny_http::{Header, Request, Response, Server};

pub(super) fn listen(port: u16) -> anyhow::Result<Server> {
    Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        anyhow!("cannot listen on port {port}: {error}; choose another with --port")
    })
}

pub(super) fn files(server: &Server, root: &Path) {
    std::thread::scope(|scope| {
        for request in server.incoming_requests() {
            // A browser that hangs up is no error, and one that stalls holds up no other.
            scope.spawn(|| drop(answer(request, root)));
        }
    });
}

fn answer(request: Request, root: &Path) -> io::Result<()> {
    let address = request.url().split('?').next().unwrap_or_default().to_owned();
    match locate(root, &address) {
        Some(folder) if folder.is_dir() => request.respond(
            Response::empty(302)
                .with_header(header("Location", &format!("/{}/", address.trim_matches('/')))),
        ),
        Some(file) => {
            let response = Response::from_file(File::open(&file)?)
                .with_header(header("Content-Type", media_type(&file)));
            request.respond(
                response
                    .with_header(header("X-Content-Type-Options", "nosniff"))
                    .with_header(header("Cache-Control", "no-store")),
            )
        }
        None => {
            request.respond(Response::from_string("There is no such page.\n").with_status_code(404))
        }
    }
}

/// Nothing outside `root` is ever found.
fn locate(root: &Path, address: &str) -> Option<PathBuf> {
    let index = if address.ends_with('/') { "index.html" } else { "" };
    let path =
        percent_encoding::percent_decode_str(address.trim_start_matches('/')).decode_utf8().ok()?;
    let root = fs::canonicalize(root).ok()?;
    fs::canonicalize(root.join(format!("{path}{index}")))
        .ok()
        .filter(|found| address.is_ascii() && found.starts_with(&root))
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("names and values are ASCII")
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        _ => "text/plain; charset=utf-8",
    }
}
