//! Where a request came from, on a node that may stand behind the operator's own proxies.

use std::{
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

use ipnet::IpNet;

/// The address that people and agents use, whatever `Host` a request has.
pub const PUBLIC_URL_SETTING: &str = "TOOLBOOTH_PUBLIC_URL";
/// The address of the node's own socket.
pub const LISTEN_SETTING: &str = "TOOLBOOTH_LISTEN";
/// It lists the [`TrustedProxies`].
pub const TRUST_PROXY_SETTING: &str = "TOOLBOOTH_TRUST_PROXY";

#[derive(Default)]
pub struct TrustedProxies(Vec<IpNet>);

impl FromStr for TrustedProxies {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let read = |text: &str| {
            let range = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            range.map_err(|_| format!("`{text}` is neither an IP address nor a range such as 10.0.0.0/24."))
        };
        list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(read).collect::<Result<_, _>>().map(Self)
    }
}

impl TrustedProxies {
    /// Each proxy adds its peer to the end of `X-Forwarded-For`, so the list is read backwards, and only as far as
    /// proxies of ours wrote it.
    pub fn caller(&self, peer: IpAddr, forwarded_for: &str) -> IpAddr {
        let mut hops = forwarded_for.rsplit(',').map(str::trim);
        let mut caller = peer.to_canonical();
        while self.0.iter().any(|proxy| proxy.contains(&caller))
            && let Some(earlier) = hops.next().and_then(address_in)
        {
            caller = earlier.to_canonical();
        }
        caller
    }
}

/// Some proxies write the port too.
fn address_in(hop: &str) -> Option<IpAddr> {
    hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_trusted_proxy_wrote_is_believed() {
        let proxies: TrustedProxies = "10.0.0.0/24, ::1".parse().unwrap();
        let cases = [
            ("203.0.113.9", "198.51.100.1", "203.0.113.9"),
            ("10.0.0.1", "198.51.100.1, 203.0.113.9", "203.0.113.9"),
            ("::ffff:10.0.0.1", "198.51.100.1,203.0.113.9:4711, 10.0.0.2", "203.0.113.9"),
            ("::1", "[2001:db8::1]:80", "2001:db8::1"),
            ("10.0.0.1", "198.51.100.1, unknown", "10.0.0.1"),
            ("10.0.0.1", "", "10.0.0.1"),
        ];
        for (peer, header, expected) in cases {
            assert_eq!(proxies.caller(peer.parse().unwrap(), header).to_string(), expected, "{peer} {header}");
        }
        assert!("proxy.internal".parse::<TrustedProxies>().is_err());
    }
}
