//! Snapshots are saved, copied, restored and moved between homes.

mod copies;
mod imports;
mod restores;
mod saves;

use std::path::PathBuf;

use skerry_engine::Request;

use crate::support::{Work, World};

fn save(name: &str, snapshot: &str) -> Request {
    Request::SaveSnapshot { name: name.into(), snapshot: snapshot.into() }
}

fn restore(name: &str, snapshot: &str) -> Request {
    Request::RestoreSnapshot { name: name.into(), snapshot: snapshot.into() }
}

impl World {
    /// Returns a world with the snapshot `seeded`, whose data is `saved`, of `shop`, whose data is `later` by now.
    async fn with_snapshot(fields: &str) -> Self {
        let world = Self::with_shop(fields).await;
        world.write_data("shop", "saved");
        world.run(&save("shop", "seeded")).await.unwrap();
        world.write_data("shop", "later");
        assert_eq!(world.local.work.attempts(Work::Save), 1);
        world
    }

    fn cluster_file(&self, cluster: &str, file: &str) -> PathBuf {
        self.engine.home().root.join("clusters").join(cluster).join(file)
    }

    /// Puts the word into the cluster's nodes and into its generated secrets.
    fn write_data(&self, name: &str, word: &str) {
        self.local.tamper(name, |cluster| cluster.data = word.into());
        std::fs::write(self.cluster_file(name, "secrets.json"), format!(r#"{{"{word}": {{}}}}"#)).unwrap();
    }

    /// Returns the word in the cluster's nodes, and checks that its generated secrets are of the same moment.
    #[track_caller]
    fn data(&self, name: &str) -> String {
        let word = self.local.cluster(name).data;
        let secrets = std::fs::read_to_string(self.cluster_file(name, "secrets.json")).unwrap();
        assert!(secrets.contains(&format!("\"{word}\"")), "{word} beside {secrets}");
        word
    }

    async fn details(&self, request: &Request) -> String {
        let plan = Box::pin(self.engine.plan(request)).await.unwrap();
        plan.actions.into_iter().flat_map(|action| action.details).collect::<Vec<_>>().join("\n")
    }

    async fn problem_fields(&self, request: &Request) -> Vec<String> {
        let error = Box::pin(self.engine.plan(request)).await.unwrap_err();
        error.problems.into_iter().map(|problem| problem.field).collect()
    }
}
