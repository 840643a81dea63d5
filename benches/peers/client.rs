//! A blocking stdio client that adds as little as it can to what it times.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Era {
    #[default]
    Legacy,
    Modern,
}

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Link {
    /// Connect by sockets, as hosts written in Node do, instead of pipes
    #[arg(long)]
    pub sockets: bool,
    /// The protocol era to speak
    #[arg(long, value_enum, default_value_t)]
    pub era: Era,
    /// Declare roots, and list none when asked.
    #[arg(skip)]
    pub roots: bool,
}

pub struct Client {
    child: Child,
    stdin: Box<dyn Write>,
    stdout: BufReader<Box<dyn Read>>,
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
        let name = format!("{command:?}");
        command.stderr(Stdio::null());
        let (stdin, stdout) =
            if link.sockets { attach_sockets(&mut command)? } else { attach_pipes(&mut command)? };
        let child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        // It holds the server's ends, which would keep a dead server's output open.
        drop(command);
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        let mut client = Self { child, stdin, stdout, era: link.era, last_id: 0 };
        client.handshake(link.roots).with_context(|| format!("no handshake with {name}"))?;
        Ok(client)
    }

    fn handshake(&mut self, roots: bool) -> Result<()> {
        if self.era == Era::Modern {
            return self.request("server/discover", json!({})).map(drop);
        }
        let capabilities = if roots { json!({"roots": {}}) } else { json!({}) };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": "peers", "version": "0"}});
        self.request("initialize", hello)?;
        self.send(&format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
        ))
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
        self.child.id()
    }

    pub fn request(&mut self, method: &str, mut params: Value) -> Result<Answer> {
        if self.era == Era::Modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self.last_id += 1;
        let request = format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        );
        let start = Instant::now();
        self.send(&request)?;
        loop {
            let mut line = Vec::new();
            ensure!(self.stdout.read_until(b'\n', &mut line)? > 0, "the server closed its output");
            let took = start.elapsed();
            let mut message: Value = serde_json::from_slice(&line)?;
            if message["method"] == "roots/list" {
                let reply = json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": []}});
                self.send(&format!("{reply}\n"))?;
            }
            if message["id"] == self.last_id && message.get("method").is_none() {
                ensure!(message.get("result").is_some(), "{method} failed: {message}");
                return Ok(Answer { result: message["result"].take(), took });
            }
        }
    }

    fn send(&mut self, line: &str) -> Result<()> {
        Ok(self.stdin.write_all(line.as_bytes())?)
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

impl Drop for Client {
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
