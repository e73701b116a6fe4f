//! Decides whether a host has room for a cluster that nobody has asked for yet.

use crate::error::{Code, Error};
use crate::provider::{Diagnosis, Finding, Level};

/// A resource of the host that each cluster uses some of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostResource {
    /// The memory that is free.
    Memory,
    /// The disk space that is free.
    Disk,
    /// The kernel's limits on file watches.
    Inotify,
}

impl HostResource {
    /// Returns the id of the check that reports on this resource, as [`Finding::check`] holds it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Disk => "disk",
            Self::Inotify => "inotify",
        }
    }

    /// Returns the resource on which a finding reports, if it is about one.
    pub fn of(finding: &Finding) -> Option<Self> {
        [Self::Memory, Self::Disk, Self::Inotify]
            .into_iter()
            .find(|resource| resource.as_str() == finding.check)
    }
}

/// Returns an error if the host is short of any resource. A user would only be warned of that, but the member of a
/// ready pool can wait.
pub fn shortage(diagnosis: &Diagnosis) -> Option<Error> {
    let is_shortage = |finding: &&Finding| finding.level != Level::Ok && HostResource::of(finding).is_some();
    let finding = diagnosis.findings.iter().find(is_shortage)?;
    Some(Error { remedy: finding.remedy.clone(), ..Error::new(Code::HostUnfit, &finding.message) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_warning_about_a_resource_is_a_shortage() {
        let warning = |check| Finding::problem(check, Level::Warning, "Too little.", "Free some.");
        let mut diagnosis = Diagnosis::default();
        diagnosis
            .findings
            .extend([Finding::ok(HostResource::Memory.as_str(), "Enough."), warning("cgroups")]);
        assert_eq!(shortage(&diagnosis), None);
        diagnosis.findings.push(warning(HostResource::Disk.as_str()));
        assert_eq!(
            shortage(&diagnosis),
            Some(Error::new(Code::HostUnfit, "Too little.").remedy("Free some."))
        );
    }
}
