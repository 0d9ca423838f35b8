//! The addresses that no public server has. workerd's own list of private ones is shorter.

use std::{net::Ipv6Addr, sync::LazyLock};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

/// The one that looks public is Azure's host agent.
const IPV4: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 \
    192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3";
/// Loopback and IPv4-compatible, local NAT64, Teredo, 6to4, unique local, link-local, site-local and multicast.
const IPV6: &str = "::/96 64:ff9b:1::/48 2001::/32 2002::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8";
/// A NAT64 gateway passes these on to the IPv4 address in their last 32 bits.
const NAT64: Ipv6Addr = Ipv6Addr::new(0x64, 0xff9b, 0, 0, 0, 0, 0, 0);

fn translated(range: Ipv4Net) -> IpNet {
    let start = Ipv6Addr::from_bits(NAT64.to_bits() | u128::from(range.addr().to_bits()));
    Ipv6Net::new_assert(start, 96 + range.prefix_len()).into()
}

pub fn not_public() -> &'static [IpNet] {
    static RANGES: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
        let ipv4 = IPV4.split(' ').map(|range| range.parse::<Ipv4Net>().expect("it is a range"));
        let ipv6 = IPV6.split(' ').map(|range| range.parse().expect("it is a range"));
        ipv4.flat_map(|range| [range.into(), translated(range)]).chain(ipv6).collect()
    });
    &RANGES
}
