//! A load generator and a provider that do as little as HTTP/1.1 allows, so that the runtime has its core to itself.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::report::{Comparison, Target, median};

const CONNECTIONS: usize = 16;
const SLOW_REPLY: Duration = Duration::from_millis(200);
pub const LARGE_REPLY_BYTES: usize = toolbooth_wire::limits::TEXT_REPLY_BYTES_MAX;

/// Makes the request with a given number. No number is used twice in a run.
pub type Requests<'a> = &'a (dyn Fn(u64) -> String + Sync);

static NUMBER: AtomicU64 = AtomicU64::new(0);

/// Each of `headers` ends with its line break.
pub fn request(method: &str, path: &str, headers: &str, body: &str) -> String {
    format!("{method} {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

/// Reads one request or response, and returns its first line.
fn receive(stream: &mut BufReader<TcpStream>, body: &mut Vec<u8>) -> Result<String> {
    let mut first = String::new();
    let mut line = String::new();
    let mut length = 0;
    ensure!(stream.read_line(&mut first)? > 0, "the connection closed");
    while stream.read_line(&mut line)? > 2 {
        if line.get(..15).is_some_and(|name| name.eq_ignore_ascii_case("content-length:")) {
            length = line[15..].trim().parse()?;
        }
        line.clear();
    }
    body.resize(length, 0);
    stream.read_exact(body)?;
    Ok(first)
}

struct Connection(BufReader<TcpStream>, Vec<u8>);

impl Connection {
    fn open(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(Duration::from_secs(120)))?;
        Ok(Self(BufReader::new(stream), Vec::new()))
    }

    fn send(&mut self, request: &str) -> Result<&[u8]> {
        self.0.get_mut().write_all(request.as_bytes())?;
        let status = receive(&mut self.0, &mut self.1)?;
        ensure!(status.starts_with("HTTP/1.1 200"), "{status}{}", String::from_utf8_lossy(&self.1));
        Ok(&self.1)
    }
}

/// The reply's JSON, or null for other text.
pub fn ask(port: u16, request: &str) -> Result<Value> {
    Ok(serde_json::from_slice(Connection::open(port)?.send(request)?).unwrap_or_default())
}

#[derive(Clone, Copy)]
pub struct Load<'a> {
    port: u16,
    requests: Requests<'a>,
    connections: usize,
}

impl<'a> Load<'a> {
    pub fn new(port: u16, requests: Requests<'a>) -> Self {
        Self { port, requests, connections: CONNECTIONS }
    }

    pub fn at_once(self, connections: usize) -> Self {
        Self { connections, ..self }
    }
}

/// Sends until `is_done` says so, given the count and the time so far. Returns requests a second.
pub fn drive(load: Load<'_>, is_done: impl Fn(u64, Duration) -> bool + Sync) -> Result<f64> {
    let Load { port, requests, connections } = load;
    let sent = AtomicU64::new(0);
    let started = Instant::now();
    let caller = || {
        let mut connection = Connection::open(port)?;
        while !is_done(sent.fetch_add(1, Ordering::Relaxed), started.elapsed()) {
            connection.send(&requests(NUMBER.fetch_add(1, Ordering::Relaxed)))?;
        }
        anyhow::Ok(())
    };
    std::thread::scope(|scope| {
        let callers: Vec<_> = (0..connections).map(|_| scope.spawn(caller)).collect();
        callers.into_iter().try_for_each(|caller| caller.join().ok().context("a caller panicked")?)
    })?;
    Ok((sent.into_inner() - connections as u64) as f64 / started.elapsed().as_secs_f64())
}

/// V8 optimizes a wasm function only after thousands of calls.
const WARMING_REQUESTS: u64 = 6_000;
const WARMING_MAX: Duration = Duration::from_secs(30);
const ROUND: Duration = Duration::from_secs(2);

fn warm(load: Load<'_>) -> Result<()> {
    drive(load, |count, time| count >= WARMING_REQUESTS || time > WARMING_MAX).map(drop)
}

/// Requests a second, for one round.
pub fn rate(load: Load<'_>) -> Result<f64> {
    drive(load, |_, time| time > ROUND)
}

/// The median milliseconds of requests that are sent one at a time, for one round.
pub fn latency(Load { port, requests, .. }: Load<'_>) -> Result<f64> {
    let mut connection = Connection::open(port)?;
    let mut times = Vec::new();
    let round = Instant::now();
    while round.elapsed() < ROUND {
        let request = requests(NUMBER.fetch_add(1, Ordering::Relaxed));
        let started = Instant::now();
        connection.send(&request)?;
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times))
}

/// The rates of two loads, in rounds, after warming each.
pub fn side_by_side(ours: Load<'_>, theirs: Load<'_>, target: Target) -> Result<Comparison> {
    warm(ours)?;
    warm(theirs)?;
    Comparison::settle(target, || Ok([rate(ours)?, rate(theirs)?]))
}

/// Starts a provider, and returns its address. An input with the word `large` gets the largest reply allowed, and
/// one that starts with `slow` gets its reply after 200 ms.
pub fn provider() -> Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let url = format!("http://{}", listener.local_addr()?);
    let serve = |stream: TcpStream| -> Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        let mut input = Vec::new();
        loop {
            receive(&mut stream, &mut input)?;
            if String::from_utf8_lossy(&input).contains(r#""slow "#) {
                std::thread::sleep(SLOW_REPLY);
            }
            let length = if input.ends_with(br#""large"}"#) { LARGE_REPLY_BYTES } else { 300 };
            let body = format!(r#"{{"results":["{}"]}}"#, "x".repeat(length - 16));
            stream.get_mut().write_all(
                format!("HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}")
                    .as_bytes(),
            )?;
        }
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(move || serve(stream))))
    });
    Ok(url)
}
