//! A blocking stdio client that adds as little as it can to what it times. It speaks the era that all peers know.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub struct Client {
    child: Child,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
}

pub struct Answer {
    pub result: Value,
    /// From the first byte sent to the last byte received. Encoding and parsing are not counted.
    pub took: Duration,
}

impl Client {
    pub fn connect(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let stdout = BufReader::with_capacity(1 << 16, child.stdout.take().context("no stdout")?);
        let mut client = Self { child, stdout, last_id: 0 };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "peers", "version": "0"}});
        client
            .request("initialize", hello)
            .with_context(|| format!("no handshake with {command:?}"))?;
        client.send(&format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
        ))?;
        Ok(client)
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

    fn request(&mut self, method: &str, params: Value) -> Result<Answer> {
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
            if message["id"] == self.last_id && message.get("method").is_none() {
                ensure!(message.get("result").is_some(), "{method} failed: {message}");
                return Ok(Answer { result: message["result"].take(), took });
            }
        }
    }

    fn send(&mut self, line: &str) -> Result<()> {
        Ok(self.child.stdin.as_mut().context("no stdin")?.write_all(line.as_bytes())?)
    }
}

impl Drop for Client {
    /// Ends the server as a host does: its input closes, and it has a while to exit.
    fn drop(&mut self) {
        self.child.stdin = None;
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < Duration::from_secs(10)
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
