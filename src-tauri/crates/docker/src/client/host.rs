//! Finds out from this computer what Docker does not say about its machine.

use std::path::Path;

use bollard::models::SystemInfo;
use skerry_core::error::LogError;

/// Returns whether Docker's machine has other files than this computer. Docker Desktop has its own even where it
/// shares the kernel, as under WSL.
pub fn is_vm(info: &SystemInfo) -> bool {
    // Only Linux has this file, and on any other system Docker runs in a VM.
    let own_kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    info.operating_system.as_deref().is_some_and(|system| system.contains("Docker Desktop"))
        || info.kernel_version.as_deref() != Some(own_kernel.trim())
}

/// Returns the type of the file system that holds a folder of this computer, such as `btrfs`.
pub fn file_system(folder: &str) -> Option<String> {
    let mount_table = std::fs::read_to_string("/proc/self/mounts").or_debug("reading the mount table")?;
    file_system_in(&mount_table, Path::new(folder))
}

fn file_system_in(mount_table: &str, folder: &Path) -> Option<String> {
    let enclosing = mount_table.lines().filter_map(|line| {
        let mut cells = line.split(' ').skip(1);
        let point = cells.next()?.replace(r"\040", " ");
        let kind = cells.next()?;
        folder.starts_with(&point).then_some((point.len(), kind))
    });
    enclosing.max_by_key(|(depth, _)| *depth).map(|(_, kind)| kind.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_mount_decides() {
        let table =
            "/dev/sda1 / ext4 rw 0 0\n/dev/mapper/luks /my\\040disk btrfs rw 0 0\ntmpfs /my tmpfs rw 0 0";
        let of = |folder| file_system_in(table, Path::new(folder)).unwrap();
        assert_eq!([of("/my disk/docker"), of("/mystery/docker")], ["btrfs", "ext4"]);
    }
}
