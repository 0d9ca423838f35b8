//! Picks a loopback port for a server that another program will start.
//!
//! Binding port 0 and letting go is not enough, because the system may give that port to any other socket before the
//! server has started.

use std::{
    io,
    net::{Ipv4Addr, TcpListener, UdpSocket},
    ops::Range,
};

/// Below the ports that Linux, macOS and Windows hand out by default.
const PORTS: Range<u16> = 20_000..32_000;

/// A port that nothing listens on, and that no other caller gets while this process lives.
pub fn pick() -> io::Result<u16> {
    // A random start makes it rare that a new server gets the address of one that has just stopped.
    let random = getrandom::u32().map_err(|error| io::Error::other(error.to_string()))?;
    let candidates = PORTS.cycle().skip(random as usize % PORTS.len()).take(PORTS.len());
    first_free(candidates).ok_or_else(|| io::Error::other("no loopback port is free"))
}

fn first_free(mut candidates: impl Iterator<Item = u16>) -> Option<u16> {
    candidates.find(|port| claim(*port).is_ok())
}

fn claim(port: u16) -> io::Result<()> {
    // The UDP port of the same number is a lock that every process sees, and it leaves TCP free for the server.
    let lock = UdpSocket::bind((Ipv4Addr::LOCALHOST, port))?;
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    std::mem::forget(lock);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picked_port_is_free_for_its_server_and_is_not_picked_again() {
        let port = pick().unwrap();
        assert_eq!(first_free([port].into_iter()), None);
        assert!(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
    }

    #[test]
    fn a_port_that_has_a_server_is_passed_over() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let taken = server.local_addr().unwrap().port();
        let picked = first_free([taken].into_iter().chain(PORTS)).unwrap();
        assert_ne!(picked, taken);
    }
}
