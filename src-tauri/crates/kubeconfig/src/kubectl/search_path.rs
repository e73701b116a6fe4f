//! Finds the files that are the user's kubeconfig, by client-go's rules.

use std::path::PathBuf;

/// The character between the paths in `KUBECONFIG`.
pub(crate) const SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

/// Returns the files that `KUBECONFIG` lists, or else the default one.
pub fn listed_kubeconfigs() -> Vec<PathBuf> {
    let list = std::env::var_os("KUBECONFIG").unwrap_or_default();
    // As text, a path that is not UTF-8 would name another file.
    let listed = list
        .to_str()
        .map_or_else(|| std::env::split_paths(&list).flat_map(std::path::absolute).collect(), paths);
    if listed.is_empty() { default_kubeconfig().into_iter().collect() } else { listed }
}

fn paths(list: &str) -> Vec<PathBuf> {
    split(list, SEPARATOR).into_iter().flat_map(std::path::absolute).collect()
}

/// Splits a list of paths, and leaves out empty and repeated ones.
pub(crate) fn split(list: &str, separator: char) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    list.split(separator).filter(|path| !path.is_empty() && seen.insert(*path)).collect()
}

/// Returns the file that kubectl uses without `KUBECONFIG`, or `None` if the account has no home folder.
pub fn default_kubeconfig() -> Option<PathBuf> {
    let homes =
        if cfg!(windows) { windows_homes(|name| std::env::var(name).ok()) } else { Default::default() };
    let config = |home: PathBuf| home.join(".kube").join("config");
    let [in_use, for_new] = homes.map(|homes| homes.into_iter().map(PathBuf::from));
    let existing = in_use.map(config).find(|path| path.exists());
    existing.or_else(|| for_new.filter(|home| home.is_dir()).chain(dirs::home_dir()).map(config).next())
}

/// Returns the folders in which a kubeconfig is looked for, and those in which a new one is put, each in order.
fn windows_homes(variable: impl Fn(&str) -> Option<String>) -> [Vec<String>; 2] {
    let variable = |name| variable(name).filter(|value| !value.is_empty());
    let home = variable("HOME");
    let profile = variable("USERPROFILE");
    let drive = variable("HOMEDRIVE").zip(variable("HOMEPATH")).map(|(drive, path)| drive + &path);
    [[&home, &drive, &profile], [&home, &profile, &drive]]
        .map(|homes| homes.into_iter().flatten().cloned().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_list_is_split_on_semicolons_alone() {
        assert_eq!(
            split(r"C:\Users\me\.kube\config;D:\work.yaml", ';'),
            [r"C:\Users\me\.kube\config", r"D:\work.yaml"]
        );
    }

    #[test]
    fn empty_and_repeated_entries_are_skipped() {
        assert_eq!(split(":a::b:a:", ':'), ["a", "b"]);
    }

    #[test]
    fn windows_looks_in_one_order_and_creates_in_another() {
        let variable = |name: &str| Some(if name == "HOME" { String::new() } else { name.to_lowercase() });
        assert_eq!(
            windows_homes(variable),
            [["homedrivehomepath", "userprofile"], ["userprofile", "homedrivehomepath"]]
        );
    }
}
