//! The proxy that `docs/cluster.md` asks for in front of SeaweedFS: it gives each PUT a `Content-Type`.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    thread,
};

/// Returns its address. It passes bytes on as they come, so a request that is cut off reaches the store cut off.
pub fn start(store_port: u16) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a port is free");
    let url = format!("http://{}", listener.local_addr().expect("the socket is bound"));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client, store_port));
        }
    });
    url
}

fn relay(client: TcpStream, store_port: u16) -> io::Result<()> {
    let store = TcpStream::connect((Ipv4Addr::LOCALHOST, store_port))?;
    client.set_nodelay(true)?;
    store.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| {
            io::copy(&mut &store, &mut &client).ok();
            client.shutdown(Shutdown::Both).ok();
        });
        pass_requests(&client, &store).ok();
        store.shutdown(Shutdown::Both)
    })
}

/// A client waits for each answer before it sends more, so a request's head is at the start of a read.
fn pass_requests(mut client: &TcpStream, mut store: &TcpStream) -> io::Result<()> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let length = client.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        let piece = &buffer[..length];
        let head_end = piece.starts_with(b"PUT /").then(|| piece.windows(4).position(|four| four == b"\r\n\r\n"));
        match head_end.flatten().map(|end| piece.split_at(end)) {
            Some((head, rest)) if !String::from_utf8_lossy(head).contains("\r\ncontent-type:") => {
                store.write_all(&[head, b"\r\ncontent-type: application/octet-stream", rest].concat())?;
            }
            _ => store.write_all(piece)?,
        }
    }
}
