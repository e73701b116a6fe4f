//! For any valid kubeconfig, merging and then removing gives back the same bytes.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config as Runs, RngSeed};
use serde_json::{Value, json};

use super::*;

/// The ways to write an entry, without its dash. `N` becomes its name, `B` the key of its body, and `¶` a line break.
const ENTRIES: [&str; 11] = [
    "name: N¶B:¶  x: y",
    "B:¶  x: y  # why¶  # old: z¶name: 'N'",
    "{name: N, B: {x: [1, 2]}}",
    "{¶name: N¶} # flow",
    "name: N¶B:",
    "name: N¶B:¶  args:¶  - --a¶  -¶  - 'é: #'",
    "name: N¶B:¶  data: |¶    - one¶    # two",
    "name: N¶B:¶  data: |+¶    kept¶",
    "name: N¶B:¶  data: >-¶    one¶¶    two¶ # between",
    "name: N¶B: &NB¶  x: \"one¶    two\"¶unknown: {<<: *NB}",
    "# first¶name: N¶B:¶  x: plain¶    and more",
];
const EMPTY: [&str; 10] =
    ["", " null", " ~", " []", " [ ]", "   []", " # none", " [] # none", " null  # none", "\n  # none\n  []"];
const FLOW: [&str; 4] =
    [" [{name: a}]", " [ {name: a}, ]", " [\n  {name: a},\n  {name: b} # b\n ]", " [ # none\n ]"];

fn list(section: &'static str) -> impl Strategy<Value = String> {
    let block = (
        prop::collection::vec(select(&ENTRIES), 1..4),
        select(&["", "  ", "    "]),
        select(&["", " # these", "\n", "\n# these"]),
    );
    let block = block.prop_map(move |(entries, indentation, remark)| {
        let entry = |(index, entry): (usize, &&str)| {
            let entry = entry.replace('N', &format!("n{index}")).replace('B', section);
            format!("\n{indentation}- {}", entry.replace('¶', &format!("\n{indentation}  ")))
        };
        remark.to_owned() + &entries.iter().enumerate().map(entry).collect::<String>()
    });
    let value = prop_oneof![4 => block, 3 => select(&EMPTY).prop_map(String::from), 1 => select(&FLOW).prop_map(String::from)];
    value.prop_map(move |value| format!("{section}s:{value}"))
}

fn yaml() -> impl Strategy<Value = String> {
    let fixed = |texts: &'static [&str]| select(texts).prop_map(String::from).boxed();
    let parts = [
        fixed(&["apiVersion: v1", "\"apiVersion\": \"v1\""]),
        fixed(&["kind: Config"]),
        fixed(&[
            "current-context: n0",
            "current-context:",
            "current-context: ''",
            "current-context: \"\" # none",
        ]),
        fixed(&[
            "preferences: {}",
            "x-notes: |\n  clusters: []",
            "x-own:\n  clusters:\n  - name: a",
            "# remark",
            "",
        ]),
        list("cluster").boxed(),
        list("user").boxed(),
        list("context").boxed(),
    ];
    let parts = parts.map(|part| prop::option::weighted(0.75, part)).to_vec().prop_shuffle();
    (select(&["", "---\n", "# head\n\n"]), parts, select(&["", "\n", "\n\n", "\n# foot"]), select(&["", " "]))
        .prop_map(|(head, parts, foot, margin)| {
            let body = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
            format!("{head}{margin}{}{foot}", body.replace('\n', &format!("\n{margin}")))
        })
}

fn json() -> impl Strategy<Value = String> {
    let list = || {
        prop::option::of(select(vec![
            json!(null),
            json!([]),
            json!([{"name": "a", "x": [1.5]}, {"name": "b"}]),
        ]))
    };
    ([list(), list(), list()], any::<bool>(), select(&["", "  ", "\t"])).prop_map(
        |(lists, has_kind, step)| {
            let fields = ["clusters", "users", "contexts"]
                .into_iter()
                .zip(lists)
                .chain([("kind", has_kind.then(|| json!("Config")))]);
            let top: Value = fields.filter_map(|(key, value)| Some((key, value?))).collect();
            if step.is_empty() { top.to_string() } else { format!("{top:#}\n").replace("  ", step) }
        },
    )
}

fn kubeconfig() -> impl Strategy<Value = Option<Vec<u8>>> {
    let odd = select(&[
        "null\n",
        "{ }",
        "{\n}\n",
        "{kind: Config, users: }",
        "kind: Config\n---\nusers: []\n",
        "users: []\n...\n",
    ]);
    let text = prop_oneof![8 => yaml(), 2 => json(), 1 => odd.prop_map(String::from)];
    let bytes = (text, select(&["\n", "\r\n", "\r"]), 0..4).prop_map(|(text, newline, encoding)| {
        let text = text.replace('\n', newline);
        match encoding {
            0 => format!("\u{feff}{text}").into(),
            1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    });
    prop::option::weighted(0.99, bytes)
}

/// Edits through bytes, as separate runs of the program would.
fn edited(bytes: Option<Vec<u8>>, edit: impl FnOnce(&mut Config)) -> Option<Vec<u8>> {
    let mut config = Config::read(bytes.as_deref()).unwrap();
    edit(&mut config);
    config.bytes()
}

proptest! {
    #![proptest_config(Runs { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Runs::default() })]

    #[test]
    fn merging_and_removing_gives_back_the_same_bytes(original in kubeconfig(), first_out: bool, switch: bool) {
        let shown = original.as_deref().map(skerry_core::spec::file::encoding::decode);
        let mut owners = [DEMO, Owner { home: "home-2", cluster: "other" }];
        let switch = switch && Config::read(original.as_deref()).unwrap().current_context().is_none();
        let mut bytes = original.clone();
        for (owner, port) in [(owners[0], 1), (owners[1], 1), (owners[0], 2)] {
            bytes = edited(bytes, |config| {
                config.put(owner, &credentials(owner.cluster, port)).unwrap_or_else(|_| panic!("{shown:?}"));
                assert!(config.holds(owner));
                if switch {
                    config.set_current_context("kind-demo").unwrap();
                }
            });
        }
        owners.rotate_left(first_out.into());
        for owner in owners {
            bytes = edited(bytes, |config| {
                let blanks = config.original_blanks();
                config.remove(owner).unwrap_or_else(|_| panic!("{shown:?}"));
                if switch {
                    config.set_current_context("").unwrap();
                }
                config.restore_blanks(&blanks);
            });
        }
        prop_assert!(bytes == original, "{:?}\n{:?}", shown, bytes.as_deref().map(skerry_core::spec::file::encoding::decode));
    }
}
