//! Tests the checks of mounts against a temporary project folder.

use skerry_core::provider::InspectedNode;
use skerry_core::spec::file::SpecSource;
use tempfile::TempDir;

use super::*;

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn cluster(&self, spec: &str) -> Cluster {
        let text = format!(
            "{{apiVersion: skerry.dev/v1, kind: Cluster, metadata: {{name: demo}}, spec: {{{spec}}}}}"
        );
        let mut source = SpecSource::parse(&text).unwrap();
        source.draft.anchor(self.0.path(), None);
        let (cluster, problems) = source.read();
        assert_eq!(problems, []);
        cluster
    }

    /// Returns the problems and the warnings as one text.
    fn verdict(&self, spec: &str, existing: Option<&Inspection>) -> String {
        let mut result = PreflightResult::default();
        check(&EngineInfo::default(), &self.cluster(spec), existing, &mut result);
        let problems =
            result.problems.iter().map(|problem| format!("{} {}", problem.message, problem.remedy));
        problems.chain(result.warnings).collect()
    }

    #[track_caller]
    fn assert_says(&self, spec: &str, words: &str) {
        let verdict = self.verdict(spec, None);
        assert!(verdict.contains(words), "{spec}: {verdict}");
    }
}

fn mounting(mount: &str) -> String {
    format!("docker: {{mounts: ['{mount}']}}")
}

#[test]
fn an_absent_folder_is_announced_and_only_then_made() {
    let project = Project::new();
    for name in ["cache/deep", "certs.d", "v1.2", ".data"] {
        let spec = mounting(&format!("./{name}:/data"));
        project.assert_says(&spec, "will be made");
        assert!(!project.path(name).exists());
        prepare(&EngineInfo::default(), &project.cluster(&spec)).unwrap();
        assert!(project.path(name).is_dir());
        assert_eq!(project.verdict(&spec, None), "");
    }
}

#[test]
fn what_looks_like_a_file_or_cannot_be_made_or_has_gone_is_refused() {
    let project = Project::new();
    for mount in ["./audit.yaml:/audit", "./login:/etc/shop/config.json", "./.env:/app/env"] {
        project.assert_says(&mounting(mount), "Make it first");
    }
    std::fs::write(project.path("plain"), "").unwrap();
    project.assert_says(&mounting("./plain/below:/data"), "cannot make a folder there");
    let running = Inspection { nodes: vec![InspectedNode::default()], ..Inspection::default() };
    assert!(project.verdict(&mounting("./gone:/data"), Some(&running)).contains("Put it back"));
}

#[test]
fn a_colon_cannot_be_relabelled() {
    let project = Project::new();
    std::fs::create_dir(project.path("certs")).unwrap();
    assert_eq!(project.verdict(&mounting("./certs:/certs/shop.test:5000"), None), "");
    project.assert_says(&mounting("./certs:/certs/shop.test:5000:Z"), "has a colon");
}

#[test]
fn every_mount_is_tried_where_the_engine_is_in_a_vm() {
    let spec = Project::new().cluster("docker: {mounts: ['./a:/a', './b:/b:rslave']}").spec;
    let tried = |is_in_vm| needing_trial(&EngineInfo { is_in_vm, ..EngineInfo::default() }, &spec).len();
    assert_eq!([tried(false), tried(true)], [1, 2]);
}

#[test]
fn a_kubelet_gets_only_a_folder_that_is_empty_or_its_own() {
    let project = Project::new();
    let spec = mounting("./state:/var/lib/kubelet");
    project.assert_says(&format!("{spec}, nodePools: [{{name: web}}]"), "several kubelets");
    project.assert_says(&mounting("./state:/var/lib/kubelet:ro"), "has to write");
    project
        .assert_says("docker: {bootstrap: kubeadm, mounts: ['./state:/var/lib/kubelet']}", "fast bootstrap");
    prepare(&EngineInfo::default(), &project.cluster(&spec)).unwrap();
    std::fs::write(project.path("state/config.yaml"), "").unwrap();
    assert_eq!(project.verdict(&spec, None), "");
    project.assert_says(&format!("nodePools: [{{name: web, {spec}}}]"), "your own files");
    project.assert_says(&mounting(".:/var/lib/kubelet"), "your own files");
}
