//! Addresses as Apache's `ip` scheme writes them. It takes `010.0.0.1`, but not `::ffff:1.2.3.4`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

/// An address, with or without a prefix length.
pub(super) fn parse_network(id: &str) -> Option<IpNet> {
    match id.split_once('/') {
        Some((address, bits)) => IpNet::new(parse_address(address)?, decimal(bits)?).ok(),
        None => parse_address(id).map(IpNet::from),
    }
}

fn parse_address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse::<Ipv6Addr>().ok().filter(|_| !text.contains('.')).map(IpAddr::V6);
    }
    let mut parts = text.split('.');
    let mut octet = || decimal(parts.next()?);
    let address = Ipv4Addr::new(octet()?, octet()?, octet()?, octet()?);
    parts.next().is_none().then_some(address.into())
}

/// It may have a sign, and zeros in front.
fn decimal(text: &str) -> Option<u8> {
    text.parse::<i32>().ok()?.try_into().ok()
}

/// Java never shortens an IPv6 address.
pub(super) fn java_text(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => address.segments().map(|group| format!("{group:x}")).join(":"),
    }
}
