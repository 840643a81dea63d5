//! Ringfence on a loopback port, and a keep-alive connection to it.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::client::{Channel, Era};

pub struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    pub fn start(mut command: Command) -> Result<Arc<Self>> {
        let token: String = std::iter::repeat_with(fastrand::alphanumeric).take(43).collect();
        command.args(["--http", "127.0.0.1:0"]).env("RINGFENCE_TOKEN", &token);
        let child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut server = Self { child, address: String::new(), token };
        let mut log = BufReader::new(server.child.stderr.take().context("no stderr")?);
        let mut said = String::new();
        while log.read_line(&mut said)? > 0 {
            let url = said.split_once("http://").and_then(|(_, rest)| rest.split_once("/mcp"));
            if let Some((address, _)) = url {
                server.address = address.to_owned();
                std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
                return Ok(Arc::new(server));
            }
        }
        bail!("the server ended without listening: {said}")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Connection {
    server: Arc<Server>,
    stream: BufReader<TcpStream>,
    era: Era,
    /// The header that names a legacy session, with its line ending.
    session: String,
    received: VecDeque<Vec<u8>>,
}

impl Connection {
    pub fn open(server: &Arc<Server>, era: Era) -> Result<Self> {
        let stream = TcpStream::connect(&server.address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        let (server, stream) = (Arc::clone(server), BufReader::with_capacity(1 << 16, stream));
        Ok(Self { server, stream, era, session: String::new(), received: VecDeque::new() })
    }

    fn read_response(&mut self) -> Result<()> {
        let status = self.read_line()?;
        let (mut length, mut chunked, mut events) = (0, false, false);
        while let Some((name, value)) = self.read_line()?.split_once(": ") {
            match name.to_ascii_lowercase().as_str() {
                "content-length" => length = value.parse()?,
                "transfer-encoding" => chunked = value == "chunked",
                "content-type" => events = value.starts_with("text/event-stream"),
                "mcp-session-id" => self.session = format!("{name}: {value}\r\n"),
                _ => {}
            }
        }
        let mut body = Vec::new();
        self.stream.by_ref().take(length).read_to_end(&mut body)?;
        while chunked {
            let length = u64::from_str_radix(&self.read_line()?, 16)?;
            self.stream.by_ref().take(length).read_to_end(&mut body)?;
            self.read_line()?;
            chunked = length > 0;
        }
        ensure!(status.starts_with("HTTP/1.1 2"), "{status}: {}", String::from_utf8_lossy(&body));
        if events {
            let lines = body.split(|&byte| byte == b'\n');
            let data = lines.filter_map(|line| line.strip_prefix(b"data:")).map(<[u8]>::trim_ascii);
            self.received.extend(data.filter(|data| !data.is_empty()).map(<[u8]>::to_vec));
        } else if !body.is_empty() {
            self.received.push_back(body);
        }
        Ok(())
    }

    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stream.read_line(&mut line)? > 0, "the server closed the connection");
        line.truncate(line.trim_end().len());
        Ok(line)
    }
}

impl Channel for Connection {
    fn send(&mut self, message: &Value, line: &str) -> Result<()> {
        let mut request = format!(
            "POST /mcp HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {}\r\n\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
             MCP-Protocol-Version: {}\r\nContent-Length: {}\r\n{}",
            self.server.address,
            self.server.token,
            self.era.version(),
            line.len(),
            self.session,
        );
        let name = message["params"].get("uri").unwrap_or(&message["params"]["name"]);
        let routing = [("Mcp-Method", &message["method"]), ("Mcp-Name", name)];
        for (name, value) in routing {
            if let (Era::Modern, Some(value)) = (self.era, value.as_str()) {
                request.extend([name, ": ", value, "\r\n"]);
            }
        }
        request.extend(["\r\n", line]);
        self.stream.get_mut().write_all(request.as_bytes())?;
        self.read_response()
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        self.received.pop_front().context("the response holds no answer")
    }

    fn pid(&self) -> u32 {
        self.server.child.id()
    }
}
