use super::*;
use crate::model::remote_run::RemoteRun;

fn at(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn to_add(add: usize) -> Event {
    Event::Status(Status::Planned(Counts { add, ..Counts::default() }))
}

fn start(address: &str) -> Event {
    Event::Started(Operation::Create, address.into())
}

fn end(address: &str) -> Event {
    Event::Completed(Operation::Create, address.into())
}

/// An apply of `total` creations that has shown its first lines at 5 s.
fn applying(total: usize) -> Narrator {
    let mut narrator = Narrator::default();
    narrator.note(to_add(total), at(1.0));
    narrator.begin(Activity::Apply);
    assert_eq!(narrator.lines(QUIET).len(), 2);
    narrator
}

/// Everything that is shown from 5.5 s up to `seconds`, with `events` asked twice a second.
fn run(narrator: &mut Narrator, seconds: usize, mut events: impl FnMut(usize) -> Vec<Event>) -> Vec<String> {
    let mut lines = Vec::new();
    for tick in 11..=seconds * 2 {
        let now = at(tick as f64 / 2.0);
        events(tick - 11).into_iter().for_each(|event| narrator.note(event, now));
        lines.extend(narrator.lines(now));
    }
    lines.extend(narrator.last_lines(at(seconds as f64)));
    lines
}

#[test]
fn a_short_task_shows_nothing_and_a_longer_one_begins_with_where_it_stands() {
    let mut narrator = Narrator::default();
    narrator.note(to_add(3), at(1.0));
    narrator.begin(Activity::Apply);
    [start("a.b"), start("a.c"), end("a.b")].into_iter().for_each(|event| narrator.note(event, at(2.0)));
    assert!(narrator.lines(at(4.9)).is_empty() && narrator.last_lines(at(4.9)).is_empty());
    assert_eq!(
        narrator.lines(QUIET),
        ["0:05 plan: 3 to add, 0 to change, 0 to destroy", "0:05 creating a.c for 3s (1/3 done)"]
    );
}

#[test]
fn an_operation_shows_as_it_starts_goes_on_and_ends() {
    let events = |tick| match tick {
        1 => vec![start("a.slow"), start("a.fast"), end("a.fast")],
        31 => vec![end("a.slow")],
        _ => Vec::new(),
    };
    assert_eq!(
        run(&mut applying(2), 22, events),
        [
            "0:06 creating a.slow (0/2 done)",
            "0:06 created a.fast in 0s (1/2 done)",
            "0:16 still creating a.slow for 10s (1/2 done)",
            "0:21 created a.slow in 15s (2/2 done)",
        ]
    );
}

#[test]
fn a_thousand_resources_are_summed_up_however_fast_they_come() {
    for (per_tick, most_lines) in [(1, 145), (10, 55), (100, 10), (1000, 1)] {
        let events = |tick: usize| {
            let addresses = (tick * per_tick..(tick + 1) * per_tick).map(|index| format!("a.b[{index}]"));
            addresses.flat_map(|address| [start(&address), end(&address)]).collect()
        };
        let lines = run(&mut applying(1000), 5 + 1000_usize.div_ceil(2 * per_tick), |tick| {
            if tick * per_tick < 1000 { events(tick) } else { Vec::new() }
        });
        assert!(lines.len() <= most_lines, "{} lines at {per_tick} a tick", lines.len());
        assert!(lines.last().unwrap().ends_with("created a.b[999] in 0s (1000/1000 done)"), "{lines:#?}");
    }
}

#[test]
fn reminders_grow_rarer_and_leave_out_an_operation_that_the_engine_has_dropped() {
    let events = |tick| match tick {
        0 => ["a.db", "a.failed", "a.x", "a.y"].map(start).into(),
        _ => vec![Event::Status(Status::Continues("a.db".into()))],
    };
    let lines = run(&mut applying(4), 3600, events);
    assert_eq!(
        lines[4],
        "0:15 still creating a.db for 10s, creating a.failed for 10s, creating a.x for 10s and 1 more (0/4 done)"
    );
    assert_eq!((lines.len(), lines[76].as_str()), (77, "59:05 still creating a.db for 59m00s (0/4 done)"));
}

#[test]
fn a_string_key_shows_only_once_it_has_been_masked() {
    let mut narrator = applying(3);
    narrator.note(start(r#"module.m["hunter2"].a.b[1]"#), at(6.0));
    narrator.note(Event::Started(Operation::Invoke, r#"action.a.b["hunter2"]"#.into()), at(6.0));
    assert_eq!(
        narrator.lines(at(6.0)),
        ["0:06 creating module.m[...].a.b[1] (0/3 done)", "0:06 invoking action.a.b[...] (0/3 done)"]
    );
    narrator.note(start(r#"a.b["eu-hunter2"]"#), at(7.0));
    narrator.mask_addresses(|address| address.replace("hunter2", "***"));
    assert_eq!(narrator.lines(at(7.0)), [r#"0:07 creating a.b["eu-***"] (0/3 done)"#]);
}

#[test]
fn an_output_that_imitates_an_event_is_not_shown() {
    let mut narrator = applying(1);
    [Event::OutputsFollow, start("pass.word")].into_iter().for_each(|event| narrator.note(event, at(6.0)));
    assert!(narrator.lines(at(6.0)).is_empty());
}

#[test]
fn a_lock_shows_at_once_and_a_new_holder_with_the_next_reminder() {
    let mut narrator = Narrator::default();
    let mut held_by = |holder: &str, seconds| {
        narrator.wait_for(Some(("mutex m".into(), vec![holder.into()])));
        narrator.lines(at(seconds))
    };
    assert_eq!(held_by("one", 5.0), ["0:05 waiting for mutex m, held by one"]);
    assert!(held_by("two", 6.0).is_empty());
    assert_eq!(held_by("two", 15.0), ["0:15 still waiting for mutex m, held by two"]);
}

#[test]
fn steps_count_towards_the_whole_change() {
    let mut narrator = applying(2);
    narrator.note(end("a.b[0]"), at(6.0));
    narrator.enter(Step::Numbered { number: 2, of: 2 });
    narrator.begin(Activity::Plan);
    narrator.note(to_add(1), at(6.0));
    assert_eq!(narrator.lines(at(6.0)), ["0:06 created a.b[0] in 0s (1/2 done)", "0:06 step 2/2: planning"]);
    narrator.begin(Activity::Apply);
    narrator.note(start("a.b[1]"), at(7.0));
    assert_eq!(narrator.lines(at(7.0)), ["0:07 step 2/2: creating a.b[1] (1/2 done)"]);
}

#[test]
fn each_thing_that_a_command_waits_for_has_its_line() {
    let mut narrator = Narrator::default();
    narrator.begin(Activity::Init);
    assert_eq!(narrator.lines(QUIET), ["0:05 initializing"]);
    narrator.begin(Activity::Destroy);
    let run = RemoteRun::of_link("https://example.com/app/o/w/runs/run-1").unwrap();
    for (event, line) in [
        (Event::Status(Status::AwaitsStateLock), "waiting for the backend's state lock"),
        (Event::RunsRemotely(run), "planning remotely"),
        (Event::Status(Status::Queued), "waiting for the remote run to start"),
        (Event::Status(Status::Reads), "planning remotely (objects read: 1)"),
        (Event::NoChanges, "plan: no changes"),
    ] {
        narrator.note(event, at(6.0));
        assert_eq!(narrator.lines(at(6.0)), [format!("0:06 {line}")]);
    }
}
