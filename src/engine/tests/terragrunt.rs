use std::path::Path;

use crate::engine::terragrunt::{Rendered, working_dir};
use crate::testing::recordings::{Sample, TERRAGRUNT};

#[test]
fn the_rendered_unit_is_found_after_what_its_commands_print() {
    let unit = Rendered::read(Sample::of(TERRAGRUNT, "render").stdout_file().path()).unwrap();
    assert_eq!(unit.destroy_forbidden_by(), Some("prevent_destroy"));
    assert_eq!(unit.inputs.unwrap()["edition"], 7);
}

#[test]
fn the_working_directory_is_a_copy_and_never_the_unit() {
    let info = Sample::of(TERRAGRUNT, "info").stdout_file();
    let copy = working_dir(info.path(), Path::new("/recording/project")).unwrap();
    assert!(copy.starts_with("/recording/project/.terragrunt-cache"), "{copy:?}");
    assert!(working_dir(info.path(), &copy).is_err());
}
