//! The lines in which the engine says how far it has got.

use crate::model::address;
use crate::model::status::{Counts, Status};

const QUEUED: [&str; 2] = ["Waiting for the plan to start", "Waiting for the apply to start"];
const QUEUED_BEHIND_OTHERS: [&str; 3] =
    [" to finish before being queued", " queued run(s) to finish", " to be unlocked"];

/// Takes a line without colour codes.
pub fn parse(line: &str) -> Option<Status> {
    if let Some(counts) = line.strip_prefix("Plan: ") {
        return parse_counts(counts).map(Status::Planned);
    }
    if line.starts_with("Acquiring state lock") {
        return Some(Status::AwaitsStateLock);
    }
    if QUEUED.iter().any(|phrase| line.starts_with(phrase))
        || line.starts_with("Waiting for ") && QUEUED_BEHIND_OTHERS.iter().any(|phrase| line.contains(phrase))
    {
        return Some(Status::Queued);
    }
    let address = Some(address::leading(line)).filter(|address| !address.is_empty())?;
    let said = after_deposed_note(&line[address.len()..])?.strip_prefix(": ")?;
    if said.starts_with("Refreshing state...") || said.starts_with("Reading...") {
        return Some(Status::Reads);
    }
    said.starts_with("Still ").then(|| Status::Continues(address.into()))
}

/// What follows an address, without a note such as ` (deposed object 1f)`.
pub(super) fn after_deposed_note(rest: &str) -> Option<&str> {
    let is_deposed = rest.starts_with(" (deposed") || rest.starts_with(" (destroy deposed");
    Some(if is_deposed { rest.split_once(')')?.1 } else { rest })
}

/// As in `1 to add, 0 to change, 0 to destroy. Actions: 1 to invoke.`
fn parse_counts(text: &str) -> Option<Counts> {
    let words: Vec<&str> = text.split([' ', ',', '.']).collect();
    let count = |verb: &str| words.windows(3).find(|three| three[1..] == ["to", verb])?[0].parse().ok();
    Some(Counts {
        import: count("import").unwrap_or(0),
        add: count("add")?,
        change: count("change")?,
        destroy: count("destroy")?,
        invoke: count("invoke").unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_give_counts_and_addresses_and_no_id() {
        let continues = |address: &str| Some(Status::Continues(address.into()));
        let counts = Counts { import: 1, add: 20, change: 3, destroy: 4, invoke: 5 };
        for (line, status) in [
            (
                "Plan: 1 to import, 20 to add, 3 to change, 4 to destroy, 9 to forget. Actions: 5 to invoke.",
                Some(Status::Planned(counts)),
            ),
            ("Plan: B", None),
            ("Acquiring state lock. This may take a few moments...", Some(Status::AwaitsStateLock)),
            ("Waiting for the plan to start...", Some(Status::Queued)),
            ("Waiting for 2 run(s) to finish before being queued...", Some(Status::Queued)),
            ("a.b: Refreshing state... [id=i-1]", Some(Status::Reads)),
            ("module.m.data.a.b: Reading...", Some(Status::Reads)),
            (r#"a.b["x: y"]: Still modifying... [id=i-1, 10s elapsed]"#, continues(r#"a.b["x: y"]"#)),
            ("a.b (deposed object 1f): Still destroying... [id=i-1, 00m10s elapsed]", continues("a.b")),
            ("a.b (local-exec): Still here", None),
            ("a.b: Creating...", None),
        ] {
            assert_eq!(parse(line), status, "{line}");
        }
    }
}
