//! A database of each released format opens whole. Beside each is what its version printed of it.

use serde_json::Value;

use crate::support::Home;
use crate::support::keeper::ClockedKeeper;

/// Later versions may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, was)| assert_holds(&now[key], was, &format!("{place}.{key}")))
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place}");
            items
                .iter()
                .enumerate()
                .for_each(|(index, was)| assert_holds(&now[index], was, &format!("{place}[{index}]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn format_5_opens_whole() {
    let home = Home::new();
    std::fs::create_dir_all(home.state()).unwrap();
    std::fs::write(home.state().join("skerry.db"), include_bytes!("../fixtures/format-5.db")).unwrap();
    // Otherwise a keeper would act on what has expired since.
    let _leader_lock = ClockedKeeper::of(&home);
    let printed: Value = serde_json::from_str(include_str!("../fixtures/format-5.json")).unwrap();
    for (words, then) in printed.as_object().unwrap() {
        assert_holds(&home.json(words), then, words);
    }
    home.assert_database_is_sound();
}
