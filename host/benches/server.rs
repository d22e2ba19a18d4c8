//! `hookcell serve --http`, and one kept-alive connection to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::world::{HOOKCELL, World};

pub struct Server {
    connection: BufReader<TcpStream>,
    /// The lines that every request starts with.
    head: String,
    process: KillOnDrop,
}

impl Server {
    pub fn start(world: &World) -> Self {
        let mut serve = world.command(HOOKCELL);
        serve.args(["serve", "--http", "--project"]).arg(&world.project);
        let mut process = KillOnDrop(serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());

        let line = read_line(&mut BufReader::new(process.0.stdout.as_mut().unwrap()));
        let announced: Value = serde_json::from_str(&line).unwrap();
        let [url, token] = ["url", "token"].map(|key| announced[key].as_str().expect(key));
        let address = url.strip_prefix("http://").unwrap();
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        let head = format!(
            "POST /hook HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        );
        Self { connection: BufReader::new(stream), head, process }
    }

    pub fn id(&self) -> u32 {
        self.process.0.id()
    }

    /// The body of the answer to `event`.
    pub fn post(&mut self, event: &str) -> Vec<u8> {
        let request = format!("{}Content-Length: {}\r\n\r\n{event}", self.head, event.len());
        self.connection.get_mut().write_all(request.as_bytes()).unwrap();

        let status = read_line(&mut self.connection);
        assert!(status.starts_with("HTTP/1.1 200"), "{status}");
        let mut length = None;
        while let Some((name, value)) = read_line(&mut self.connection).split_once(':') {
            if name.eq_ignore_ascii_case("content-length") {
                length = value.trim().parse().ok();
            }
        }
        let mut body = vec![0; length.expect("a Content-Length")];
        self.connection.read_exact(&mut body).unwrap();
        body
    }
}

fn read_line(reader: &mut impl BufRead) -> String {
    reader.lines().next().expect("`hookcell serve` ended without an answer").unwrap()
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
