//! A blocking client that adds as little as it can to what it times.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::http;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Era {
    #[default]
    Legacy,
    Modern,
}

impl Era {
    pub fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Link {
    /// Connect by sockets, as hosts written in Node do, instead of pipes
    #[arg(long)]
    pub sockets: bool,
    /// Connect to Ringfence over HTTP. The peers stay on stdio
    #[arg(long)]
    pub http: bool,
    /// The protocol era to speak
    #[arg(long, value_enum, default_value_t)]
    pub era: Era,
    /// Declare roots, and list none when asked.
    #[arg(skip)]
    pub roots: bool,
}

/// Carries messages to a server and back.
pub trait Channel {
    /// `line` is `message`, encoded before the clock started.
    fn send(&mut self, message: &Value, line: &str) -> Result<()>;
    fn receive(&mut self) -> Result<Vec<u8>>;
    fn pid(&self) -> u32;
}

pub struct Client {
    channel: Box<dyn Channel>,
    era: Era,
    last_id: u64,
}

pub struct Answer {
    pub result: Value,
    /// From the first byte sent to the last byte received. Encoding and parsing are not counted.
    pub took: Duration,
}

impl Client {
    pub fn connect(command: Command) -> Result<Self> {
        Self::connect_by(command, Link::default())
    }

    pub fn connect_by(mut command: Command, link: Link) -> Result<Self> {
        if link.http {
            return Self::connect_to(&http::Server::start(command)?, link.era);
        }
        let name = format!("{command:?}");
        command.stderr(Stdio::null());
        let (stdin, stdout) =
            if link.sockets { attach_sockets(&mut command)? } else { attach_pipes(&mut command)? };
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        // It holds the server's ends, which would keep a dead server's output open.
        drop(command);
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        Self::open(Streams { child, stdin, stdout }, link)
            .with_context(|| format!("no handshake with {name}"))
    }

    pub fn connect_to(server: &Arc<http::Server>, era: Era) -> Result<Self> {
        Self::open(http::Connection::open(server, era)?, Link { era, ..Link::default() })
    }

    fn open(channel: impl Channel + 'static, link: Link) -> Result<Self> {
        let mut client = Self { channel: Box::new(channel), era: link.era, last_id: 0 };
        client.handshake(link.roots)?;
        Ok(client)
    }

    fn handshake(&mut self, roots: bool) -> Result<()> {
        if self.era == Era::Modern {
            return self.request("server/discover", json!({})).map(drop);
        }
        let capabilities = if roots { json!({"roots": {}}) } else { json!({}) };
        let hello = json!({"protocolVersion": self.era.version(), "capabilities": capabilities, "clientInfo": {"name": "peers", "version": "0"}});
        self.request("initialize", hello)?;
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))
    }

    /// Calls a tool. A failure is an error here, so that it is never timed as a fast answer.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Answer> {
        let answer = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        ensure!(
            answer.result["isError"] != true,
            "{tool} {arguments} failed: {}",
            answer.result["content"]
        );
        Ok(answer)
    }

    pub fn pid(&self) -> u32 {
        self.channel.pid()
    }

    pub fn request(&mut self, method: &str, mut params: Value) -> Result<Answer> {
        if self.era == Era::Modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.era.version(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let line = format!("{request}\n");
        let start = Instant::now();
        self.channel.send(&request, &line)?;
        loop {
            let line = self.channel.receive()?;
            let took = start.elapsed();
            let mut message: Value = serde_json::from_slice(&line)?;
            if message["method"] == "roots/list" {
                let reply = json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": []}});
                self.send(&reply)?;
            }
            if message["id"] == self.last_id && message.get("method").is_none() {
                ensure!(message.get("result").is_some(), "{method} failed: {message}");
                return Ok(Answer { result: message["result"].take(), took });
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        self.channel.send(message, &format!("{message}\n"))
    }
}

/// A server's standard input and output.
struct Streams {
    child: Child,
    stdin: Box<dyn Write>,
    stdout: BufReader<Box<dyn Read>>,
}

impl Channel for Streams {
    fn send(&mut self, _: &Value, line: &str) -> Result<()> {
        Ok(self.stdin.write_all(line.as_bytes())?)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        ensure!(self.stdout.read_until(b'\n', &mut line)? > 0, "the server closed its output");
        Ok(line)
    }

    fn pid(&self) -> u32 {
        self.child.id()
    }
}

/// The client's ends of a server's input and output.
type Ends = (Box<dyn Write>, Box<dyn Read>);

fn attach_pipes(command: &mut Command) -> Result<Ends> {
    let ((its_input, input), (output, its_output)) = (std::io::pipe()?, std::io::pipe()?);
    command.stdin(its_input).stdout(its_output);
    Ok((Box::new(input), Box::new(output)))
}

#[cfg(unix)]
fn attach_sockets(command: &mut Command) -> Result<Ends> {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let ((its_input, input), (output, its_output)) = (UnixStream::pair()?, UnixStream::pair()?);
    command.stdin(OwnedFd::from(its_input)).stdout(OwnedFd::from(its_output));
    Ok((Box::new(input), Box::new(output)))
}

#[cfg(not(unix))]
fn attach_sockets(_: &mut Command) -> Result<Ends> {
    anyhow::bail!("--sockets needs a Unix system")
}

impl Drop for Streams {
    /// Ends the server as a host does: its input closes, and it has a while to exit.
    fn drop(&mut self) {
        self.stdin = Box::new(std::io::sink());
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < Duration::from_secs(10)
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
