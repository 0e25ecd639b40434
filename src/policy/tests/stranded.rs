use crate::model::state::State;
use crate::policy::stranded::Verdict::{Foreign, Recovered, Stranded};
use crate::policy::stranded::judge;
use crate::testing::build::state;

fn stored(lineage: &str, serial: u64, addresses: &[&str]) -> State {
    let mut state = state(addresses);
    (state.lineage, state.serial) = (lineage.into(), serial);
    state
}

#[test]
fn a_side_file_is_stranded_until_the_backend_has_its_objects() {
    let file = stored("one", 5, &["a.b", "a.c"]);
    for (case, backend, if_own, otherwise) in [
        ("nothing stored", State::default(), Stranded, Stranded),
        ("older", stored("one", 4, &["a.b"]), Stranded, Stranded),
        ("newer, but lacks one", stored("one", 9, &["a.b"]), Stranded, Stranded),
        ("has more, but is not newer", stored("one", 5, &["a.b", "a.c", "a.d"]), Stranded, Stranded),
        ("pushed", stored("two", 1, &["a.b", "a.c"]), Recovered, Recovered),
        ("pushed, and applied since", stored("one", 6, &["a.b", "a.c", "a.d"]), Recovered, Recovered),
        ("another history", stored("two", 9, &["a.x"]), Stranded, Foreign),
    ] {
        assert_eq!([true, false].map(|is_own| judge(&file, &backend, is_own)), [if_own, otherwise], "{case}");
    }
}

#[test]
fn two_empty_states_are_not_taken_for_the_same_one() {
    let (file, backend) = (stored("one", 5, &[]), stored("two", 1, &[]));
    assert_eq!([true, false].map(|is_own| judge(&file, &backend, is_own)), [Recovered, Stranded]);
}
