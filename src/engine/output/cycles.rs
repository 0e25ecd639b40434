//! The names in the engine's cycle errors.

use std::fs;
use std::path::Path;

use super::diagnostics;
use crate::model::references::Member;

/// The members of each cycle that a command reported. None if its output cannot be read: the error then stands alone.
pub fn read(stderr: &Path) -> Vec<Vec<Member>> {
    fs::read(stderr).map(|text| parse(&String::from_utf8_lossy(&text))).unwrap_or_default()
}

pub(super) fn parse(stderr: &str) -> Vec<Vec<Member>> {
    let member = |name: &String| Member { name: without_note(name).into(), block: declared_as(name) };
    let lists = diagnostics::parse(stderr)
        .into_iter()
        .filter_map(|error| Some(error.summary.strip_prefix("Cycle:")?.to_string()));
    lists.map(|list| split_outside_brackets(&list).iter().map(member).collect()).collect()
}

/// Follows a name character by character, to tell what is inside brackets or quotes.
#[derive(Default)]
struct Nesting {
    depth: usize,
    is_quoted: bool,
    is_escaped: bool,
}

impl Nesting {
    fn is_outside(&mut self, c: char) -> bool {
        let was_outside = self.depth == 0;
        match c {
            '"' if !self.is_escaped => self.is_quoted = !self.is_quoted,
            '[' | '(' if !self.is_quoted => self.depth += 1,
            ']' | ')' if !self.is_quoted => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.is_escaped = c == '\\' && !self.is_escaped;
        was_outside && self.depth == 0
    }
}

fn split_outside_brackets(list: &str) -> Vec<String> {
    let mut nesting = Nesting::default();
    let names = list.split(move |c| nesting.is_outside(c) && matches!(c, ',' | '\n'));
    names.map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

/// Without a closing note such as `(expand)` or `(destroy)`.
fn without_note(name: &str) -> &str {
    name.rsplit_once(" (").filter(|_| name.ends_with(')')).map_or(name, |(name, _)| name)
}

/// The address of the block that a name stands for.
fn declared_as(name: &str) -> String {
    let mut nesting = Nesting::default();
    without_note(name).chars().filter(|c| nesting.is_outside(*c)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_read_from_one_line_or_many() {
        for error in [
            "\nError: Cycle: module.m.var.x (expand, input), a.b[\"c, d (\"] (destroy)\n\n",
            "\nError: Cycle:\n  module.m.var.x (expand, input)\n  a.b[\"c, d (\"] (destroy)\n\n",
        ] {
            let members: Vec<String> = parse(error)[0].iter().map(|member| member.block.clone()).collect();
            assert_eq!(members, ["module.m.var.x", "a.b"]);
        }
    }
}
