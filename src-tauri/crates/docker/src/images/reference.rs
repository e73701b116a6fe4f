//! The names by which containerd knows images.

#[derive(Debug, PartialEq)]
pub struct Image {
    pub name: String,
    /// The digest of its configuration, or of its manifest or index.
    pub id: String,
}

/// As containerd spells it.
pub fn full_name(reference: &str) -> String {
    let reference = reference.strip_prefix("docker.io/").unwrap_or(reference);
    let prefix = match reference.split_once('/') {
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => "",
        Some(_) => "docker.io/",
        None => "docker.io/library/",
    };
    let has_version = reference.rsplit('/').next().is_some_and(|last| last.contains([':', '@']));
    format!("{prefix}{reference}{}", if has_version { "" } else { ":latest" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelled_as_containerd_does() {
        for (short, full) in [
            ("shop", "docker.io/library/shop:latest"),
            ("docker.io/shop:1", "docker.io/library/shop:1"),
            ("team/shop:1", "docker.io/team/shop:1"),
            ("localhost:5001/shop", "localhost:5001/shop:latest"),
            ("docker.io/library/shop:1", "docker.io/library/shop:1"),
        ] {
            assert_eq!(full_name(short), full);
        }
    }
}
