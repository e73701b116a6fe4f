use std::path::Path;

use kube::ResourceExt;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../charts/skerry-operator/definitions");
const HEADER: &str =
    "# Generated from the typed spec. Renew it with `UPDATE_GENERATED=1 scripts/test _current`.\n";

#[test]
fn the_definitions_are_current() {
    for definition in super::all() {
        let path = Path::new(FOLDER).join(format!("{}.yaml", definition.name_any()));
        let options =
            serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
        let fresh = HEADER.to_owned() + &serde_saphyr::to_string_with_options(&definition, options).unwrap();
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(&path, &fresh).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == fresh, "run the tests with UPDATE_GENERATED=1");
    }
    assert_eq!(std::fs::read_dir(FOLDER).unwrap().count(), super::all().len());
}
