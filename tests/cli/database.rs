//! Skerry's database: no path that a user names reaches it, and its loss hides no cluster.

use serde_json::json;
use skerry_engine::Engine;

use crate::simulators::Simulator;
use crate::simulators::gridscale::{Gridscale, TOKEN};
use crate::support::keeper::ClockedKeeper;
use crate::support::{Home, Outcome, assert_mentions, until};

const MOVE_ASIDE: &str = r#"mkdir -p aside; mv "$SKERRY_HOME"/skerry.db* aside"#;

/// How many POSIX locks this process holds on the home's database.
fn locks(home: &Home) -> usize {
    let inode = std::os::unix::fs::MetadataExt::ino(&home.state().join("skerry.db").metadata().unwrap());
    let owner = format!(" {} ", std::process::id());
    let file = format!(":{inode} ");
    let all = std::fs::read_to_string("/proc/locks").unwrap();
    all.lines().filter(|lock| lock.contains(&owner) && lock.contains(&file)).count()
}

#[test]
fn no_path_that_a_user_names_reaches_the_database() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("create shop -c gridscale").ok();
    let engine = Engine::open_at(home.state()).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    home.script(
        r#"ln -s "$SKERRY_HOME/skerry.db" soft; ln "$SKERRY_HOME/skerry.db" hard; mkdir project; ln hard project/.envrc
           ln -s "$SKERRY_HOME/skerry.db-journal" dangling"#,
    );
    home.write("kind.yaml", "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n");
    assert_eq!(locks(&home), 1);

    for path in ["soft", "hard"].map(|name| home.path(name)) {
        let refusals = [
            skerry_engine::read_spec_file(&path).map(drop),
            skerry_engine::save_as(&path, "text"),
            runtime.block_on(engine.follow("shop", &path)),
            runtime.block_on(engine.save_kubeconfig("shop", &path, true)),
            runtime.block_on(engine.save_logs("shop", &path, true)).map(drop),
        ];
        refusals.into_iter().for_each(|it| assert_mentions(&it.unwrap_err().message, &["own database"]));
    }
    assert_eq!(locks(&home), 1);

    for words in [
        "plan -f hard",
        "import soft",
        "import kind.yaml --save dangling",
        "kubeconfig shop --save dangling",
        "kubeconfig shop --to direnv --dir project",
    ] {
        home.run(words).fails_with(&["own database"]);
    }
    Outcome::of(home.skerry("kubeconfig shop --merge").env("KUBECONFIG", home.path("hard")))
        .fails_with(&["own database"]);
    home.assert_database_is_sound();
}

#[test]
fn a_keeper_gives_way_when_its_database_is_replaced() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let leader_lock = ClockedKeeper::of(&home);
    home.run("create shop -c gridscale --ttl 1h").ok();
    drop(leader_lock);
    home.script(r#"cp "$SKERRY_HOME/skerry.db" backup; skerry list"#);
    until("a keeper", || home.state().join("keeper.version").exists());
    let first = home.keeper().unwrap();
    home.script(&format!(
        r#"kill -STOP {first}; {MOVE_ASIDE}; mv backup "$SKERRY_HOME/skerry.db"; kill -CONT {first}"#
    ));
    until("its successor", || home.keeper().is_some_and(|keeper| keeper != first));
    assert_eq!(home.status("shop"), "ready");
    home.assert_database_is_sound();
}

#[test]
fn a_cluster_on_a_saved_connection_is_found_without_the_database() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    home.run("create shop -c gridscale").ok();
    home.run("create gone -c gridscale").ok();
    home.run("delete gone --yes").ok();

    // A home from before connections had backups.
    home.script(&format!(r#"{MOVE_ASIDE}; rm "$SKERRY_HOME/connections/gridscale.json""#));
    let listed = home.json("list");
    assert_eq!(
        json!([listed[0]["name"], listed[0]["status"], listed[1]]),
        json!(["shop", "unrecorded", null])
    );
    home.run("delete shop --yes").fails_with(&["no connection called", "--forget"]);
    home.script(r#"rm "$SKERRY_HOME"/skerry.db*; mv aside/* "$SKERRY_HOME""#);
    assert_eq!(home.status("shop"), "ready");

    home.script(MOVE_ASIDE);
    assert_eq!(home.status("shop"), "unrecorded");
    assert_eq!(home.files_with(TOKEN), ["gridscale.secret"]);
    home.run("delete shop --yes").ok();
    assert!(service.names().is_empty());
    home.run("connection remove gridscale").ok();
    assert_eq!(home.json("connection list").as_array().unwrap().len(), 1);
}

#[test]
fn an_operation_of_a_newer_version_shows_as_unknown() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    home.run("create shop -c gridscale").ok();
    home.sql(&[r#"UPDATE operations SET kind = 'snapshot', status = 'failed',
        error = '{"code": "quota", "message": "No room.", "problems": [], "log": []}'"#]);
    assert_mentions(&home.run("list").ok(), &["shop", "ready"]);
    let last = home.last_operation();
    assert_eq!([&last["kind"], &last["error"]["code"]], ["unknown"; 2]);
    home.run("resume shop").fails_with(&["Update Skerry"]);
}

#[test]
fn a_damaged_database_is_reported_and_left_alone() {
    let home = Home::new();
    home.run("list").ok();
    let database = home.state().join("skerry.db");
    std::fs::write(&database, "not a database, but somebody's notes").unwrap();
    home.run("create demo").fails_with(&["is damaged", "left untouched"]);
    assert_mentions(&home.run("doctor").stdout, &["is damaged"]);
    assert_eq!(std::fs::read_to_string(database).unwrap(), "not a database, but somebody's notes");
}
