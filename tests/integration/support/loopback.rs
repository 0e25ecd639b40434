//! Starting one of the servers in tools/, and talking to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Value, repo, tool};

/// It ends when its standard input closes, which for one kept in a static is when the tests do.
pub struct Server {
    _process: Child,
    /// `127.0.0.1:PORT`
    pub address: String,
}

impl Server {
    pub fn start(module: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(tool("python/bin/python"));
        command.args(["-B", "-m", &format!("tools.{module}")]).args(arguments).current_dir(repo(""));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let announced = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let url = announced.unwrap_or_else(|| panic!("{module} did not start")).unwrap();
        Self { _process: process, address: url.split_once("://").unwrap().1.into() }
    }

    /// The JSON of a response that must be a success.
    #[track_caller]
    pub fn ask(&self, method: &str, path: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers = format!("Host: {}\r\nContent-Length: {}", self.address, body.len());
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.split(' ').nth(1).is_some_and(|status| status == "200"), "{method} {path}: {response}");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

/// A name that no other test has on a shared server.
pub fn fresh_name(stem: &str) -> String {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    format!("{stem}{}", TAKEN.fetch_add(1, Ordering::Relaxed))
}

pub fn empty_backend_block(kind: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{}}\n}}\n")
}
