//! The port on loopback that a browser comes back to after a sign-in.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::mpsc,
    time::Duration,
};

use anyhow::{Context, Result};

const HEAD_BYTES_MAX: u64 = 64 * 1024;
/// A browser opens connections that it never uses.
const READ_WAIT: Duration = Duration::from_secs(2);

pub type Query = HashMap<String, String>;

pub struct Callback {
    listener: TcpListener,
    pub uri: String,
}

impl Callback {
    /// With 0, any port that is free.
    pub fn listen(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = listener.with_context(|| format!("listening on port {port} of 127.0.0.1"))?;
        Ok(Self { uri: format!("http://{}/callback", listener.local_addr()?), listener })
    }

    /// The query of the first request that has our `state`, unless none comes in time. Others do not spoil the wait.
    pub fn wait(self, state: String, patience: Duration) -> Option<Query> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let ours = self.listener.incoming().map_while(Result::ok).find_map(|stream| answer(stream, &state));
            sender.send(ours).ok();
        });
        receiver.recv_timeout(patience).ok()?
    }
}

fn answer(mut stream: TcpStream, state: &str) -> Option<Query> {
    stream.set_read_timeout(Some(READ_WAIT)).ok()?;
    let lines = BufReader::new((&stream).take(HEAD_BYTES_MAX)).lines().map_while(Result::ok);
    // Closing with a part of it unread would reset the connection.
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.split(' ').nth(1)?;
    let (_, query) = target.split_once('?').unwrap_or_default();
    let query: Query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let is_ours = query.get("state").is_some_and(|echoed| echoed == state);
    let (status, text) =
        if is_ours { ("200 OK", "You can close this tab and go back to the terminal.") } else { ("404 Not Found", "") };
    let headers = format!("content-type: text/plain\r\ncontent-length: {}\r\nconnection: close", text.len());
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}").ok();
    is_ours.then_some(query)
}
