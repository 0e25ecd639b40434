use crate::model::archive::Archive;
use crate::model::snapshot::Snapshot;
use crate::testing::build::file;
use crate::testing::recordings::{ALL, SINCE_1_3, Sample, path};

fn archive(engine: &str) -> Archive {
    Archive::open(&path(&format!("{engine}.plan.zip"))).unwrap()
}

#[test]
fn a_plan_file_holds_the_state_that_it_was_made_from() {
    for engine in ALL {
        let pulled = Snapshot::parse(Sample::of(engine, "state before").stdout.as_bytes()).unwrap();
        let differs = archive(engine).stored_state().and_then(|stored| stored.differs_from(&pulled));
        assert_eq!(differs, SINCE_1_3.contains(engine).then_some(false));
        let stamp = |snapshot: &Snapshot| snapshot.state().map(|state| (state.lineage.clone(), state.serial));
        assert_eq!(stamp(&archive(engine).refreshed_state().unwrap()), stamp(&pulled));
    }
}

#[test]
fn a_plan_file_names_its_backend_and_workspace() {
    for engine in ALL {
        let (backend, workspace) = archive(engine).destination().expect(engine);
        assert_eq!((backend.kind.as_str(), workspace.as_str()), ("local", "default"), "{engine}");
        assert!(backend.settings.contains_key("path"), "{engine}");
    }
}

#[test]
fn a_plan_that_is_no_archive_tells_nothing_but_a_generous_size() {
    let encrypted = file(r#"{"encrypted_data": "AAAA"}"#);
    assert!(Archive::open(encrypted.path()).is_none());
    assert_eq!(Archive::content_size(encrypted.path()), Some(26 * 50));
}
