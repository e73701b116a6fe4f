//! The address ranges of pods and Services.

use std::net::Ipv4Addr;
use std::{fmt, str::FromStr};

use ipnet::Ipv4Net;

use crate::error::ValueError;
use crate::text::{quoted, serde_as_text};

/// An IPv4 range from /8 to /24.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subnet(pub Ipv4Net);

impl Subnet {
    /// The default range of pods, which is kind's too.
    pub const PODS: Self = Self(Ipv4Net::new_assert(Ipv4Addr::new(10, 244, 0, 0), 16));
    /// The default range of Services, which is kind's too.
    pub const SERVICES: Self = Self(Ipv4Net::new_assert(Ipv4Addr::new(10, 96, 0, 0), 16));
}

/// Returns whether two ranges have an address in common.
pub fn overlap(one: Ipv4Net, other: Ipv4Net) -> bool {
    one.contains(&other) || other.contains(&one)
}

impl FromStr for Subnet {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        if text.contains(':') {
            let message =
                format!("{} holds an IPv6 range, and Skerry's clusters are IPv4 only.", quoted(text));
            return Err(ValueError::new(message, "Leave one IPv4 range."));
        }
        let range = text.parse::<Ipv4Net>().ok().filter(|range| (8..=24).contains(&range.prefix_len()));
        range.map(|range| Self(range.trunc())).ok_or_else(|| {
            let message = format!("{} is not a usable range.", quoted(text));
            ValueError::new(message, "Write one from /8 to /24, like 10.244.0.0/16.")
        })
    }
}

impl fmt::Display for Subnet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

serde_as_text!(Subnet);
