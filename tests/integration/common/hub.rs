//! A stand-in for the model's hub, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::{Finished, Sandbox};

pub struct Hub {
    url: String,
    /// Each request's file, and the offset that it asked for.
    pub asked: Arc<Mutex<Vec<(String, usize)>>>,
}

impl Hub {
    /// `content` gives a file by its name. The first answers break off after so many bytes each.
    pub fn start(content: impl Fn(&str) -> Vec<u8> + Send + 'static, breaks: &[usize]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let (asked, mut breaks) = (Arc::<Mutex<Vec<_>>>::default(), Vec::from(breaks).into_iter());
        let noted = asked.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let name = head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
                let range = head.iter().find_map(|line| line.split_once(": bytes="));
                let start = range.map_or(0, |it| it.1.trim_end_matches('-').parse().unwrap());
                noted.lock().unwrap().push((name.to_owned(), start));
                let (status, rest) = (if start > 0 { 206 } else { 200 }, &content(name)[start..]);
                let length = rest.len();
                write!(
                    stream,
                    "HTTP/1.1 {status} OK\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
                )
                .ok();
                stream.write_all(&rest[..breaks.next().unwrap_or(length)]).ok();
            }
        });
        Self { url, asked }
    }

    pub fn fetch(&self, sandbox: &Sandbox) -> Finished {
        let mut command = sandbox.command(&["model", "fetch"]);
        command.env("HF_ENDPOINT", &self.url);
        sandbox.finish(command)
    }
}

impl Sandbox {
    /// Where `model fetch` puts it.
    pub fn model_file(&self) -> std::path::PathBuf {
        self.home.join(".local/share/ringfence/model").join(embedding::FILE)
    }
}
