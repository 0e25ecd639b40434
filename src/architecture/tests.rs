//! Each rule on the real source, and on made-up sources that break it.

use std::path::Path;

use super::rules::{circles, environment_reads, undocumented_types, wrong_directions};
use super::tree::Tree;

#[track_caller]
fn assert_source_keeps(rule: fn(&Tree) -> Vec<String>) {
    let tree = Tree::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    assert!(tree.imports().contains(&("policy/guard.rs", "model/plan.rs")), "the source was not read");
    let violations = rule(&tree);
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn folders_keep_to_their_directions() {
    assert_source_keeps(wrong_directions);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_source_keeps(circles);
}

#[test]
fn one_file_reads_the_environment() {
    assert_source_keeps(environment_reads);
}

#[test]
fn every_public_type_has_a_doc_comment() {
    assert_source_keeps(undocumented_types);
}

#[test]
fn a_wrong_direction_is_found() {
    for (user, used, is_allowed) in [
        ("system/a", "files", true),
        ("system/a", "model/b", false),
        ("ansible/a", "system/b", false),
        ("model/a", "engine/b", false),
        ("files", "model/b", false),
        ("unlisted/a", "model/b", false),
        ("engine/a", "model/b", true),
        ("engine/a", "secrets/b", false),
        ("secrets/a", "engine/output/b", true),
        ("secrets/a", "engine/outputs", false),
        ("policy/a", "engine/b", false),
        ("cycle/a", "system/b", false),
        ("project/a", "ansible/b", false),
        ("modules/one/a", "modules/one/b", true),
        ("modules/one/a", "modules/two", false),
        ("modules/registry", "modules/two", true),
        ("install", "modules/registry", true),
        ("install", "modules/two", false),
    ] {
        let import = format!("use crate::{}::Item;", used.replace('/', "::"));
        let tree = Tree::of(&[(format!("{user}.rs"), import), (format!("{used}.rs"), String::new())]);
        assert_eq!(wrong_directions(&tree).is_empty(), is_allowed, "{user} uses {used}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let circles_with = |text| {
        let parent = "mod a; mod b; mod c; pub use c::Harmless;";
        let others = [("x/mod.rs", parent), ("x/a.rs", "use super::b::B;"), ("x/c.rs", "")];
        circles(&Tree::of(&[&others[..], &[("y.rs", "pub use crate::x::a::A as Renamed;"), ("x/b.rs", text)]].concat()))
    };
    for text in [
        "use super::a::A;",
        "use crate::{x::{c, a::{self as other}}};",
        "use super::a::*;",
        "use crate::y::Renamed;",
        "fn f() { println!(\"{}\", crate::x::a::f::<u8>()); }",
        "use crate::x; fn f(_: x::a::A) {}",
        "mod inner { fn f() { super::super::a::f() } }",
        "#[cfg(test)] mod tests; use super::a;",
    ] {
        assert_eq!(circles_with(text), ["x/a.rs, x/b.rs"], "{text}");
    }
    for text in [
        "use super::Harmless;",
        "// use super::a::A;\nconst S: &str = \"super::a::A\";",
        "#[cfg(test)] mod tests { use crate::x::a::A; }",
    ] {
        assert!(circles_with(text).is_empty(), "{text}");
    }
    let child = ("x/a.rs", "use super::Parent;");
    assert!(circles(&Tree::of(&[("x/mod.rs", "mod a;"), child])).is_empty());
    assert_eq!(circles(&Tree::of(&[("x/mod.rs", "mod a; fn f() { a::f() }"), child])), ["x/a.rs, x/mod.rs"]);
}

#[test]
fn a_read_of_the_environment_is_found() {
    for text in [
        "fn f() { std::env::var(\"A\"); }",
        "fn f() { ::std::env::vars(); }",
        "use std::{env, fs}; fn f() { env::temp_dir(); }",
        "use std::env::var_os as get;",
        "use std::env::*;",
        "fn f() { shellexpand::tilde(\"~\"); }",
    ] {
        assert_eq!(environment_reads(&Tree::of(&[("main.rs", text)])).len(), 1, "{text}");
        assert!(environment_reads(&Tree::of(&[("engine/environment.rs", text)])).is_empty(), "{text}");
    }
    assert!(environment_reads(&Tree::of(&[("main.rs", "use std::env; fn f() { env::args_os(); }")])).is_empty());
}

#[test]
fn a_type_without_a_doc_comment_is_found() {
    let text = "//! Of the file.\npub struct A;\n/// Of B.\n#[derive(Clone)]\npub enum B {}\npub type C = B;\n\
                /// Of an import.\nuse a::b;\n// Plain.\n#[derive(Clone)]\npub(super) enum D {}\nstruct Private;\n\
                options! { pub struct E {} }";
    assert_eq!(undocumented_types(&Tree::of(&[("a.rs", text)])), ["a.rs: A", "a.rs: C", "a.rs: D", "a.rs: E"]);
}
