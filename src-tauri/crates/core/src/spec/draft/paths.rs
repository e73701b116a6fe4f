//! The paths of this computer that a draft names.

use std::path::Path;

use super::addon::AddonDraft;
use super::cluster::Draft;
use super::docker::DockerDraft;
use crate::spec::addon::{is_local_chart, is_url};
use crate::spec::docker::mount::{self, resolve};
use crate::text::stated;

impl Draft {
    /// Replaces each path of this computer that the draft names.
    pub fn map_paths(&mut self, mut change: impl FnMut(&str) -> String) {
        let DockerDraft { mounts, certificates, control_plane, .. } = &mut self.docker;
        let of_pools = self.node_pools.iter_mut().flat_map(|pool| &mut pool.docker.mounts);
        for text in mounts.iter_mut().chain(&mut control_plane.mounts).chain(of_pools) {
            if let Some((source, rest)) = mount::split(text)
                && stated(source).is_some_and(|source| !mount::is_engines_path(source))
            {
                *text = change(source.trim()) + rest;
            }
        }
        let of_addons = self.addons.iter_mut().flat_map(addon_paths);
        for path in certificates.iter_mut().chain(of_addons).filter(|path| stated(path).is_some()) {
            *path = change(path.trim());
        }
    }

    /// Makes the paths of a spec file absolute. Those that start with `~/` begin at `home`, and other relative ones
    /// at `folder`.
    pub fn anchor(&mut self, folder: &Path, home: Option<&Path>) {
        self.map_paths(|path| match (path.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => resolve(home, rest),
            _ => resolve(folder, path),
        });
    }

    /// Expands `~` at the start of each path, in a draft that has no folder of its own, such as a form's. Other
    /// relative paths stay, and are refused when the draft is read.
    pub fn with_home(&self, home: Option<&Path>) -> Self {
        let mut draft = self.clone();
        draft.map_paths(|path| match (home, Path::new(path).strip_prefix("~")) {
            (Some(home), Ok(rest)) => resolve(home, &rest.to_string_lossy()),
            _ => path.into(),
        });
        draft
    }
}

fn addon_paths(addon: &mut AddonDraft) -> Vec<&mut String> {
    let mut paths: Vec<_> = addon.manifests.iter_mut().chain(&mut addon.values_files).collect();
    paths.push(&mut addon.kustomize);
    if is_local_chart(addon.chart.trim(), stated(&addon.repo)) {
        paths.push(&mut addon.chart);
    }
    paths.retain(|path| !is_url(path));
    paths
}
