//! Servers on loopback, started by the tests that need them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::frugality::FRUGAL_SSHD;
use super::{Project, Value, json, repo, tool};

/// The URL of moto. It ends when its standard input closes, which is when the tests do.
pub fn moto() -> &'static str {
    static SERVER: OnceLock<(Child, String)> = OnceLock::new();
    let (_, url) = SERVER.get_or_init(|| {
        let mut command = Command::new(tool("moto/bin/python"));
        command.arg(repo("tools/moto_server.py")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // At the first request for EC2, moto would make its stock of images. It starts an instance from any ID without them.
        let mut child = command.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false").spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (child, url)
    });
    url
}

/// Returns the whole response.
pub fn ask_moto(method: &str, path: &str) -> String {
    let address = moto().strip_prefix("http://").unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    let authorisation =
        "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0";
    write!(
        stream,
        "{method} {path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: {authorisation}\r\nContent-Length: 0\r\n\r\n"
    )
    .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

pub const S3_BACKEND: &str = "terraform {\n  backend \"s3\" {}\n}\n";
pub const S3_SECRET: &str = "s3-secret-0f9a7c";

/// Backend settings for a new, empty bucket.
pub fn s3_settings() -> Value {
    static BUCKETS: AtomicUsize = AtomicUsize::new(0);
    let bucket = format!("bucket-{}", BUCKETS.fetch_add(1, Ordering::Relaxed));
    assert!(ask_moto("PUT", &format!("/{bucket}")).contains(" 200 "));
    json!({
        "bucket": bucket, "key": "main.tfstate", "region": "us-east-1", "access_key": "s3-access-key", "secret_key": S3_SECRET,
        "endpoints": {"s3": moto()}, "use_path_style": true, "use_lockfile": true, "skip_metadata_api_check": true,
        "skip_credentials_validation": true, "skip_requesting_account_id": true,
    })
}

impl Project {
    pub fn on_s3(engine: &str, main: &str) -> Self {
        let mut project = Self::new(engine, main);
        project.write("backend.tf", S3_BACKEND);
        project.defaults["backend_config"] = s3_settings();
        project
    }

    /// The names of the objects in the project's bucket.
    pub fn s3_objects(&self) -> Vec<String> {
        let listing = ask_moto("GET", &format!("/{}", self.defaults["backend_config"]["bucket"].as_str().unwrap()));
        assert!(listing.contains(" 200 "), "{listing}");
        listing.split("<Key>").skip(1).map(|rest| rest.split('<').next().unwrap().into()).collect()
    }
}

/// An unprivileged sshd that runs commands as the current user. The host is called `remote`.
pub struct Sshd(Child);

impl Sshd {
    /// Writes the inventory file `ssh.yml` beside the project.
    pub fn start(project: &Project) -> Self {
        let mut command = project.command(tool("python/bin/python"));
        command.arg(repo("tools/sshd_server.py")).arg(project.outside("")).arg(FRUGAL_SSHD);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "ready");
        Self(child)
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
