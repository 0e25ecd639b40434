use crate::engine::output::cycles;
use crate::testing::build::sorted;
use crate::testing::recordings::{ALL, both_ways};

#[test]
fn the_members_of_a_cycle_are_read() {
    for sample in both_ways(ALL, "cycle") {
        let found = cycles::read(sample.stderr_file().path());
        let blocks: Vec<_> = found.iter().map(|members| sorted(members.iter().map(|member| &member.block))).collect();
        assert_eq!(blocks, [["null_resource.a", "null_resource.b"]]);
    }
}

#[test]
fn another_error_is_no_cycle() {
    both_ways(ALL, "undeclared variable")
        .for_each(|sample| assert!(cycles::read(sample.stderr_file().path()).is_empty()));
}
