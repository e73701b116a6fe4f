//! The one origin to which a connection's credentials may go.

use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use url::{Host, Url};

/// The base address of a service's API. It uses HTTPS, or plain HTTP on loopback.
#[derive(Clone, Debug, PartialEq)]
pub struct Address(Url);

impl Address {
    /// Reads an address that the user has given, and refuses one that would expose the credentials.
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |message: String, remedy| Err(Error::new(Code::Invalid, message).remedy(remedy));
        let Some(url) = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
        else {
            return refuse(format!("{} is not a web address.", quoted(text)), "Start it with https://.");
        };
        if !url.username().is_empty() || url.password().is_some() || url.query().or(url.fragment()).is_some()
        {
            return refuse("The address has more than a host and a path.".into(), "Remove the rest.");
        }
        match Self(url) {
            address if address.0.scheme() == "https" || address.is_loopback() => Ok(address),
            address => refuse(
                format!("{address} is plain HTTP, which would expose the token."),
                "Use https://. Plain HTTP is accepted on loopback only.",
            ),
        }
    }

    /// Returns whether the address is on this computer.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// Returns the URL of a path below the address. Each part stays one segment, whatever it holds.
    pub fn url(&self, segments: &[&str]) -> Url {
        let mut url = self.0.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// Returns whether the URL has this address's scheme, host and port.
    pub fn is_same_origin(&self, url: &Url) -> bool {
        url.origin() == self.0.origin()
    }

    /// Returns the URL of a link that the service handed out, or fails if it leads to another origin.
    pub fn resolve_link(&self, link: &str) -> Result<Url> {
        let url = self.0.join(link).ok();
        let origin = url.as_ref().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        url.filter(|url| self.is_same_origin(url)).ok_or_else(|| {
            Error::new(Code::Provider, format!("{self} pointed to another host, {}.", quoted(&origin)))
                .remedy("The token was not sent there. Check the connection's address, and any proxy.")
        })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_alone() {
        for text in ["https://api.example", "http://localhost:1", "http://127.8.0.1", "http://[::1]:1/"] {
            assert!(Address::parse(text).is_ok(), "{text}");
        }
        for text in
            ["http://api.example", "http://localhost.example", "http://127.0.0.1@a.example", "ftp://a", "a"]
        {
            assert!(Address::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn links_and_names_cannot_leave_the_origin() {
        let address = Address::parse("https://api.example/v1/").unwrap();
        assert_eq!(address.url(&["a/../b?c#d"]).as_str(), "https://api.example/v1/a%2F..%2Fb%3Fc%23d");
        assert!(address.resolve_link("https://API.example:443/next").is_ok());
        for link in [
            "http://api.example/",
            "https://api.example:8443/",
            "//other.example",
            "https://api.example.other",
        ] {
            assert!(address.resolve_link(link).is_err(), "{link}");
        }
    }
}
