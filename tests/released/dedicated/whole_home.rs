//! A whole home of each released format, with what Docker and a service held for its clusters.

use std::path::Path;

use serde_json::{Value, json};

use crate::released::{fixture, is_pinning, read, write};
use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::keeper::ClockedKeeper;
use crate::support::{Home, assert_mentions, node_image, shell};

const LOCAL: &str = "nodePools: [{name: web, cores: 1, memory: 1Gi, labels: {tier: web}}],
    docker: {ports: ['18098:30080'], mounts: ['/usr/share:/share:ro'], mirrors: {images.test: 'https://mirror.test'}},
    addons: [{name: keys, secret: {generate: {admin: password}}}]";
const REMOTE: &str = "connection: gridscale, release: '1.31', nodePools: [{name: web, count: 2}]";

/// Makes the fixture with this version.
fn pin(folder: &Path) {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    let _leader_lock = ClockedKeeper::of(&home);
    home.apply("shop", LOCAL);
    home.apply("staging", REMOTE);
    home.run("list").ok();
    home.sql(&["PRAGMA wal_checkpoint(TRUNCATE)"]);
    home.script(&format!(
        r#"rm -rf '{folder}'; mkdir -p '{folder}/home'; cd "$SKERRY_HOME"
        cp -r skerry.db home-id clusters connections '{folder}/home'
        {SCRIPTS}; describe_resources "$(<home-id)" >'{folder}/docker.json'"#,
        folder = folder.display()
    ));
    write(
        &folder.join("gridscale.json"),
        &json!({"url": service.url, "service": service.service("staging")}),
    );
}

const SCRIPTS: &str =
    concat!("source ", env!("CARGO_MANIFEST_DIR"), "/tests/released/dedicated/resources.sh");

/// Lays the fixture out here. Only what names this engine, its image and the simulator's port is changed.
fn restore(folder: &Path, service: &Simulator<Gridscale>) -> Home {
    let remote: Value = read(&folder.join("gridscale.json"));
    let id = remote["service"]["object_uuid"].as_str().unwrap();
    service.state().world.services.insert(id.into(), remote["service"].clone());

    let home = Home::new();
    home.script(&format!(
        r#"cp -r '{folder}/home' "$SKERRY_HOME"; {SCRIPTS}; make_resources '{image}' <'{folder}/docker.json'"#,
        folder = folder.display(),
        image = node_image(),
    ));
    let path = home.state().join("clusters/shop/docker.json");
    let mut stored: Value = read(&path);
    stored["image"]["id"] = shell(&format!("docker image inspect -f '{{{{.Id}}}}' {}", node_image())).into();
    stored["image"]["reference"] = node_image().into();
    write(&path, &stored);
    let moved =
        |column: &str| format!("{column} = replace({column}, {}, '{}')", quoted(&remote["url"]), service.url);
    home.sql(&[
        &format!("UPDATE connections SET {}", moved("settings")),
        &format!("UPDATE clusters SET {}, {}", moved("place_id"), moved("endpoint")),
        &format!(
            "UPDATE clusters SET place_id = '{}' WHERE name = 'shop'",
            shell("docker info -f '{{.ID}}'")
        ),
    ]);
    home
}

fn quoted(text: &Value) -> String {
    format!("'{}'", text.as_str().unwrap())
}

#[test]
fn a_home_of_format_5_keeps_its_clusters() {
    let folder = fixture("format-5-home");
    if is_pinning() && !folder.exists() {
        pin(&folder);
    }
    let service = Simulator::<Gridscale>::start();
    let home = restore(&folder, &service);
    let _leader_lock = ClockedKeeper::of(&home);

    let shop = home.json("show shop");
    assert_eq!(shop["status"], "stopped", "{shop}");
    let nodes = shop["nodes"].as_array().unwrap().iter().map(|node| json!([node["name"], node["pool"]]));
    assert_eq!(Value::from_iter(nodes), json!([["shop-control-plane", null], ["shop-web-1", "web"]]));
    for cluster in ["shop", "staging"] {
        let stored =
            std::fs::read_to_string(folder.join(format!("home/clusters/{cluster}/kubeconfig"))).unwrap();
        let authority = stored.lines().find(|line| line.contains("certificate-authority-data")).unwrap();
        assert_mentions(&home.run(&format!("kubeconfig {cluster}")).ok(), &[authority]);
    }
    let secrets = std::fs::read_to_string(folder.join("home/clusters/shop/secrets.json")).unwrap();
    assert_mentions(&secrets, &[&home.run("secret shop keys admin").ok()]);

    // A label or a digest that is read otherwise would show as a node to rebuild, resize or add.
    home.write_spec("shop", LOCAL);
    assert_eq!(home.planned(), ["Start shop (in-place)"]);
    home.write_spec("staging", REMOTE);
    assert_eq!((home.status("staging").as_str(), home.planned()), ("ready", vec![]));

    for cluster in ["shop", "staging"] {
        home.run(&format!("delete {cluster} --yes")).ok();
    }
    assert_eq!(service.names(), [""; 0]);
    home.assert_nothing_left();
    home.assert_database_is_sound();
}
