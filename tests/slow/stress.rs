//! Rounds of create, scale and delete with random kills, from several commands and the window at once.
//! `scripts/stress` sets `SKERRY_STRESS_ROUNDS`.

use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::window::Window;
use crate::support::{Home, OWN_KUBECONFIG, Outcome, setting, shell, until};

const LANES: u64 = 2;

struct Arena {
    home: Home,
    window: Mutex<Option<Window>>,
    kills: AtomicU32,
    contests: AtomicU32,
}

impl Arena {
    /// Starts the command, at times twice at once, and kills it unless it ends within a random part of `usual_ms`.
    fn disturb(&self, words: &str, usual_ms: u64, rng: &mut Rng) {
        let deadline = Instant::now() + Duration::from_millis(rng.u64(..usual_ms));
        let rivals = rng.u32(0..2);
        self.contests.fetch_add(rivals, SeqCst);
        for mut child in (0..=rivals).map(|_| self.home.spawn(words)).collect::<Vec<_>>() {
            while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(5));
            }
            child.kill().unwrap();
            let Outcome { code, stderr, .. } = child.wait_with_output().unwrap().into();
            self.kills.fetch_add(code.is_none().into(), SeqCst);
            assert!(code.is_none_or(|code| code == 0) || stderr.contains("is busy"), "{words}: {stderr}");
        }
    }

    fn finish(&self, words: &str, name: &str, nodes: usize) {
        self.home.run(words).ok();
        let ready = self.home.in_cluster(name, "kubectl get nodes --no-headers | awk '{print $2}'");
        assert_eq!(ready, vec!["Ready"; nodes].join("\n"));
    }

    fn delete_in_window(&self, name: &str, kills_it: bool) {
        let mut slot = self.window.lock().unwrap();
        let window = slot.as_ref().unwrap();
        window.click(&format!("More for {name}"));
        window.click("Delete…");
        window.click("Delete cluster");
        let last = || self.home.json(&format!("history {name} --limit 1"))[0].take();
        until("the delete to begin", || last()["kind"] == "delete");
        if kills_it {
            self.kills.fetch_add(1, SeqCst);
            *slot = None;
            *slot = Some(Window::open(&self.home));
        }
        until("the delete to end", || last()["status"] != "running");
    }

    fn round(&self, name: &str, round: u64, rng: &mut Rng) {
        let spec = "apiVersion: skerry.dev/v1\nkind: Cluster\nspec: {nodePools: [{name: web, count: 1}]}";
        self.home.write(&format!("{name}.yaml"), format!("{spec}\nmetadata: {{name: {name}}}"));
        let create = format!("apply -f {name}.yaml --yes --use");
        self.disturb(&create, 16_000, rng);
        // Every fifth is deleted as the kill has left it.
        if round % 5 != 4 {
            self.finish(&create, name, 2);
            let workers = 2 * rng.usize(0..2);
            let scale = format!("scale {name} web {workers} --yes");
            self.disturb(&scale, 6_000, rng);
            self.finish(&scale, name, 1 + workers);
            self.disturb(&format!("kubeconfig {name} --use"), 150, rng);
            if round.is_multiple_of(3) {
                self.delete_in_window(name, rng.bool());
            }
        }
        let delete = format!("delete {name} --yes --ignore-missing");
        self.disturb(&delete, 5_000, rng);
        self.home.run(&delete).ok();
    }
}

#[test]
fn random_kills_leak_nothing() {
    let rounds = setting("SKERRY_STRESS_ROUNDS", LANES);
    let seed = setting("SKERRY_STRESS_SEED", 1);
    let home = Home::new();
    home.write(".kube/config", OWN_KUBECONFIG);
    let arena =
        &Arena { window: Some(Window::open(&home)).into(), home, kills: 0.into(), contests: 0.into() };
    let home = &arena.home;
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for words in ["list", "history", "context"].iter().cycle().take_while(|_| !is_over.load(SeqCst)) {
                home.json(words);
                std::thread::sleep(Duration::from_millis(700));
            }
        });
        let lane = |lane: u64| {
            scope.spawn(move || {
                for round in (lane..rounds).step_by(LANES as usize) {
                    eprintln!("round {} of {rounds}", round + 1);
                    arena.round(&format!("lane{lane}"), round, &mut Rng::with_seed(seed << 32 | round));
                }
            })
        };
        let outcomes: Vec<_> =
            (0..LANES).map(lane).collect::<Vec<_>>().into_iter().map(|lane| lane.join()).collect();
        is_over.store(true, SeqCst);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    *arena.window.lock().unwrap() = None;

    eprintln!(
        "{:?} kills, {:?} contests; {}",
        arena.kills,
        arena.contests,
        home.sql(&["SELECT status, count(*) FROM operations GROUP BY 1"])
    );
    assert!(arena.kills.load(SeqCst) > 0);
    home.assert_nothing_left();
    // Those that only probe the engine belong to no home, and go with the first delete after four minutes.
    let probes = shell("docker ps -a --filter label=skerry.dev/scratch --format '{{.RunningFor}}'");
    let minutes = |age: &str| age.strip_suffix(" minutes ago")?.parse::<u32>().ok();
    assert!(probes.lines().filter_map(minutes).all(|age| age < 5), "{probes}");
    home.assert_database_is_sound();
    // After a delete, kubectl points at nothing rather than at production.
    assert_eq!(
        home.read(".kube/config"),
        OWN_KUBECONFIG.replace("current-context: prod", r#"current-context: """#)
    );
    assert_eq!(home.json("exports"), serde_json::json!([]));
    assert_eq!(home.script("find . -name '.tmp*' -o -name config.lock"), "");
    until("every process to end", || home.processes("skerry|WebKit").is_empty());
}
