use std::io::Write;

use crate::engine::output::stream::EventStream;
use crate::files::LONGEST_LINE;
use crate::testing::build::file;
use crate::testing::recordings::{ALL, SINCE_1_3, both_ways, each};

fn showable(text: &str, creates_secrets: bool) -> &str {
    let mut stream = EventStream::open(file(text).path(), creates_secrets).unwrap();
    stream.catch_up().unwrap();
    &text[..stream.showable_length() as usize]
}

#[test]
fn output_that_arrives_in_pieces_says_the_same() {
    for sample in both_ways(ALL, "apply").chain(each(SINCE_1_3, "apply, as JSON")) {
        let mut growing = file("");
        let mut stream = EventStream::open(growing.path(), false).unwrap();
        for piece in sample.stdout.as_bytes().chunks(7) {
            growing.write_all(piece).unwrap();
            stream.catch_up().unwrap();
        }
        let at_once = EventStream::open(growing.path(), false).unwrap().finish().unwrap();
        assert_eq!(at_once.created.len(), 2);
        assert_eq!(stream.finish().unwrap(), at_once);
    }
}

#[test]
fn lines_that_may_hold_a_new_secret_are_held_back() {
    for sample in both_ways(ALL, "apply").chain(each(SINCE_1_3, "apply, as JSON")) {
        let usual = showable(&sample.stdout, false);
        assert!(usual.contains("Apply complete! Resources") && !usual.contains("number 2"), "{usual}");
        let careful = showable(&sample.stdout, true);
        assert!(careful.contains("Creating...") && !careful.contains("Apply complete!"), "{careful}");
    }
}

#[test]
fn an_unfinished_line_is_not_shown_but_counts_at_the_end() {
    let text = format!("{}\nApply complete!", "x".repeat(2 * LONGEST_LINE as usize + 5));
    assert_eq!(&text[showable(&text, false).len()..], "Apply complete!");
    assert!(EventStream::open(file(&text).path(), false).unwrap().finish().unwrap().has_finished);
}

#[test]
fn a_printed_state_is_held_back() {
    both_ways(&ALL[..2], "state dump").for_each(|sample| assert!(!showable(&sample.stdout, false).contains('{')));
}

#[test]
fn a_warning_is_held_back_if_the_command_makes_up_secrets() {
    let (early, late) = ("a.b: Creating...\n", "Warning: hunter2 is weak\n");
    let record = "{\"@level\":\"warn\",\"@message\":\"Warning: hunter2 is weak\",\"type\":\"diagnostic\"}\n";
    for text in [late, record].map(|late| format!("{early}{late}")) {
        assert_eq!((showable(&text, true), showable(&text, false)), (early, &*text));
    }
}
