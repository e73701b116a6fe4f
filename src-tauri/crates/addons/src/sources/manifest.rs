//! Reads the text of manifests as kubectl does.

use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error as YamlError};
use skerry_core::error::ValueError;
use skerry_core::text::printable;
use skerry_kubernetes::object::text;

/// The most objects that one add-on may have.
pub const MAX_OBJECTS: usize = 5000;

/// Returns the documents of a text, with the types that kubectl would give their values. `origin` names the text in
/// errors.
pub fn documents(text: &str, origin: &str) -> Result<Vec<Value>, ValueError> {
    let budget = serde_saphyr::budget! { max_events: 8_000_000, max_nodes: 4_000_000, max_documents: 2 * MAX_OBJECTS, enforce_alias_anchor_ratio: false };
    // A snippet could quote a Secret.
    let options = serde_saphyr::options! { budget: budget, legacy_octal_numbers: true, with_snippet: false, duplicate_keys: DuplicateKeyPolicy::LastWins };
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(text, options).or_else(|error| {
        // JSON objects may follow each other without a separator, as jq prints them.
        let stream = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        stream.collect::<Result<Vec<_>, _>>().map_err(|_| yaml_error(&error, origin))
    })?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}

fn yaml_error(error: &YamlError, origin: &str) -> ValueError {
    let (cause, remedy) = match error {
        YamlError::AliasError { error, .. } => return yaml_error(error, origin),
        YamlError::Budget { breach: BudgetBreach::Documents { .. }, .. } => {
            (format!("holds more than {MAX_OBJECTS} documents"), "Split the add-on.")
        }
        YamlError::Budget { breach: BudgetBreach::Depth { .. }, .. } => {
            ("is nested too deeply".into(), "Check that this is the right file.")
        }
        YamlError::Budget { .. }
        | YamlError::AliasReplayCounterOverflow { .. }
        | YamlError::AliasReplayLimitExceeded { .. }
        | YamlError::AliasExpansionLimitExceeded { .. }
        | YamlError::AliasReplayStackDepthExceeded { .. } => (
            "holds too many values, once its aliases are expanded".into(),
            "Use fewer aliases, or split the file.",
        ),
        _ => (
            format!("is not valid YAML: {}", error.to_string().lines().next().unwrap_or_default()),
            "Check the indentation, colons and quotes there.",
        ),
    };
    ValueError::new(printable(&format!("{origin} {cause}.")), remedy)
}

/// Adds the document to `objects`, or its items if it is a list.
///
/// A list may hold lists. The items of a typed one, such as a ConfigMapList, need not state their kind.
fn unpack(mut document: Value, objects: &mut Vec<Value>) {
    let is_list = document["items"].is_array()
        || (document["items"].is_null() && text(&document, "/metadata/name").is_empty());
    let Some(kind) = text(&document, "/kind").strip_suffix("List").filter(|_| is_list).map(String::from)
    else {
        objects.push(document);
        return;
    };
    let Value::Array(items) = document["items"].take() else { return };
    for mut item in items {
        for (field, implied) in [("kind", kind.as_str()), ("apiVersion", text(&document, "/apiVersion"))] {
            if item.is_object() && !kind.is_empty() && text(&item[field], "").is_empty() {
                item[field] = implied.into();
            }
        }
        unpack(item, objects);
    }
}

/// Replaces each list by its items, and checks that every object has a version, a kind and a name.
pub fn objects(documents: Vec<Value>, origin: &str) -> Result<Vec<Value>, ValueError> {
    let mut objects = Vec::new();
    for document in documents {
        unpack(document, &mut objects);
    }
    for (index, object) in objects.iter().enumerate() {
        let lacks = |pointer: &str| text(object, pointer).is_empty();
        let (cause, remedy) =
            match ["/apiVersion", "/kind", "/metadata/name"].into_iter().find(|field| lacks(field)) {
                None => continue,
                Some("/metadata/name") if !lacks("/metadata/generateName") => (
                    "has a generateName, so no later plan could find it again".into(),
                    "Give it a fixed metadata.name instead. A Job runs again whenever it changes.",
                ),
                Some(field) => (
                    format!("has no {}", field[1..].replace('/', ".")),
                    "Complete it, or keep that file out of the add-on.",
                ),
            };
        return Err(ValueError::new(
            printable(&format!("Object {} in {origin} {cause}.", index + 1)),
            remedy,
        ));
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_have_the_types_that_kubectl_gives_them() {
        let read =
            documents("# none\n---\n{mode: 1, mode: 0644, a: yes, b: 'yes', c: 1.5, d: '0644', y: 1}", "a")
                .unwrap();
        assert_eq!(read, [json!({"mode": 420, "a": true, "b": "yes", "c": 1.5, "d": "0644", "y": 1})]);
    }

    #[test]
    fn what_is_written_reads_back() {
        let texts = [
            "yes",
            "n",
            "0644",
            "1e3",
            "1.30",
            "",
            " a",
            "a: b",
            "~",
            "a\n\n",
            " a\nb",
            "#",
            "2024-01-01",
            "1_000",
            "0x1F",
            "a\r\nb",
            "\u{1b}",
        ];
        let value = json!({"texts": texts, "on": [null, 1, 1.5, true, {}, []]});
        assert_eq!(documents(&skerry_core::spec::yaml::write(&value), "a").unwrap(), [value]);
    }

    fn read(text: &str) -> Result<Vec<String>, ValueError> {
        let objects = objects(documents(text, "a.yaml")?, "a.yaml")?;
        Ok(objects.iter().map(|object| skerry_kubernetes::object::ObjectKey::of(object).identity()).collect())
    }

    #[test]
    fn lists_of_every_form_are_unpacked() {
        let text = "
apiVersion: v1
kind: List
items:
- {apiVersion: apps/v1, kind: DaemonSetList, items: [{metadata: {name: agent}}]}
- {apiVersion: v1, kind: SecretList, items: null}
- {apiVersion: shop.test/v1, kind: PriceList, metadata: {name: spring}}";
        assert_eq!(read(text).unwrap(), ["apps DaemonSet agent", "shop.test PriceList spring"]);
        let untyped = "{apiVersion: v1, kind: List, items: [{metadata: {name: a}}, 3]}";
        assert_eq!(read(untyped).unwrap_err().message, "Object 1 in a.yaml has no apiVersion.");
    }

    #[test]
    fn json_objects_may_follow_each_other() {
        let pod = |name| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}});
        assert_eq!(read(&format!("{:#}\n{}", pod("a"), pod("b"))).unwrap(), [" Pod a", " Pod b"]);
    }

    #[test]
    fn a_generated_name_is_refused_by_that_word() {
        let error = read("{apiVersion: v1, kind: Pod, metadata: {generateName: probe-}}").unwrap_err();
        assert!(error.message.contains("generateName") && error.remedy.contains("fixed"), "{error}");
    }

    #[test]
    fn an_alias_bomb_is_refused_in_plain_words_and_many_plain_aliases_are_not() {
        let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9));
        let bomb = format!("k0: &k0 [x]\n{}", (1..12).map(level).collect::<String>());
        assert_eq!(
            documents(&bomb, "a.yaml").unwrap_err().message,
            "a.yaml holds too many values, once its aliases are expanded."
        );
        let many = documents(&format!("a: &a x\nb: [{}]", "*a, ".repeat(300)), "a.yaml").unwrap();
        assert_eq!(many[0]["b"][299], "x");
    }
}
