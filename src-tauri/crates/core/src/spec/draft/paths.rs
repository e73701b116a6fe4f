//! Paths that start with `~`, in a spec that has no folder of its own, such as a form's.

use std::path::Path;

use crate::Problem;
use crate::spec::docker::mount::resolve;
use crate::spec::draft::cluster::Draft;
use crate::spec::file::SpecSource;
use crate::spec::model::Cluster;

impl Draft {
    /// Makes the paths whole that start with `~`. Other relative ones stay, to be refused when it is read.
    pub fn with_home(&self, home: Option<&Path>) -> Self {
        let mut draft = self.clone();
        draft.map_paths(|path| match (home, Path::new(path).strip_prefix("~")) {
            (Some(home), Ok(rest)) => resolve(home, &rest.to_string_lossy()),
            _ => path.into(),
        });
        draft
    }
}

impl SpecSource {
    /// As `read`, with `~` standing for `home`.
    pub fn read_with_home(&self, home: Option<&Path>) -> (Cluster, Vec<Problem>) {
        let mut source = self.clone();
        source.draft = self.draft.with_home(home);
        source.read()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::spec::draft::addon::AddonDraft;

    #[test]
    fn a_form_may_start_a_path_at_the_home_and_is_told_so() {
        let read = |chart: &str| {
            let addon = AddonDraft {
                name: "a".into(),
                kind: "helm".into(),
                chart: chart.into(),
                ..AddonDraft::default()
            };
            let draft = Draft { name: "a".into(), addons: vec![addon], ..Draft::default() };
            SpecSource::from(draft).read_with_home(Some(Path::new("/home/me")))
        };
        assert_eq!(AddonDraft::from(&read("~/charts/web").0.spec.addons[0]).chart, "/home/me/charts/web");
        assert_eq!(read("./web").1[0].remedy, "Write the whole path, or start it with ~/.");
        assert!(read("web").1[0].remedy.ends_with("give its repo too."));
    }
}
