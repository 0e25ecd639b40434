//! Finds secrets in text, however the engine has quoted, wrapped, indented or shortened them.
//!
//! Take the secret `correct "horse" battery`, and this output:
//!
//! ```text
//! │ was "correct \"horse\"
//! │ battery", so
//! ```
//!
//! 1. The secret is stored in each spelling that the engine may give it, here also as `correct \"horse\" battery`.
//! 2. The output is squeezed: colour codes go, and each run of white space and box sides becomes one space. That gives
//!    ` was "correct \"horse\" battery", so`, and a table that leads back to the original positions.
//! 3. An automaton looks for the first eight bytes of every spelling, and stops at `correct `. It is that short so that
//!    ten thousand long secrets still take little memory.
//! 4. The sorted spellings tell the longest one that goes on as the text does. Its [`Reach`] says whether it counts
//!    in this place, and the table gives the range to mask, line break included.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::encodings;
use super::ledger::parts_of;
use super::reach::{Reach, is_within_reach};
use super::squeezed::Squeezed;
use crate::files;
use crate::model::hcl;

const INDEXED_LENGTH: usize = 8;
/// The engine shortens long values, so a start of this length counts as the secret.
const TELLING_LENGTH: usize = 64;
const SHORTEST_FRAGMENT: usize = 12;
/// Searching this much byte by byte takes less time than building an automaton.
const SHORT_TEXT: usize = 256;

/// A fixed set of secrets, ready to be searched for.
pub struct Search {
    spellings: Spellings,
    /// For each byte, whether a spelling starts with it.
    first_bytes: [bool; 256],
    /// Built for the first long text. An inventory has other secrets for each host, and only short texts.
    starts: OnceCell<AhoCorasick>,
}

/// Each spelling, squeezed, with the widest reach that it was given.
#[derive(Default)]
struct Spellings {
    known: BTreeMap<Vec<u8>, Reach>,
    /// `None` while there are none.
    shortest: Option<usize>,
    longest: usize,
}

impl Search {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>, keys: impl Iterator<Item = &'a str>) -> Self {
        let mut spellings = Spellings::default();
        for secret in secrets {
            spellings.add_every_form(secret);
            if !secret.is_ascii() {
                spellings.add_every_form(&hcl::normalised(secret));
            }
        }
        keys.for_each(|key| spellings.add(key, Reach::Key));
        let mut first_bytes = [false; 256];
        spellings.known.keys().for_each(|secret| first_bytes[usize::from(secret[0])] = true);
        Self { spellings, first_bytes, starts: OnceCell::new() }
    }

    /// The first place in `text` where a secret may begin.
    fn next_candidate(&self, text: &[u8]) -> Option<usize> {
        if text.len() <= SHORT_TEXT && self.starts.get().is_none() {
            return text.iter().position(|byte| self.first_bytes[usize::from(*byte)]);
        }
        let starts = self.starts.get_or_init(|| {
            let mut starts: Vec<&[u8]> =
                self.spellings.known.keys().map(|secret| &secret[..secret.len().min(INDEXED_LENGTH)]).collect();
            starts.dedup();
            files::searcher(starts)
        });
        starts.find(text).map(|hit| hit.start())
    }

    /// The length of the longest spelling.
    pub fn longest(&self) -> usize {
        self.spellings.longest
    }

    /// The places of the secrets, in order and without overlap.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        if self.spellings.shortest.is_none_or(|shortest| text.len() < shortest.min(TELLING_LENGTH)) {
            return Vec::new();
        }
        let squeezed = Squeezed::of(text);
        let (mut found, mut from): (Vec<Range<usize>>, _) = (Vec::new(), 0);
        while let Some(offset) = self.next_candidate(&squeezed.text[from..]) {
            let start = from + offset;
            let place = |length: usize| squeezed.original(start)..squeezed.original(start + length - 1) + 1;
            let counts =
                |length, reach| is_within_reach(reach, &text[..place(length).start], &text[place(length).end..]);
            // If the longest one does not count here, a shorter one that it starts with still may.
            let mut rest = &squeezed.text[start..];
            from = start + 1;
            while let Some((length, reach)) = self.spellings.at_start_of(rest) {
                if counts(length, reach) {
                    match found.last_mut().filter(|last| last.end > place(length).start) {
                        Some(last) => last.end = last.end.max(place(length).end),
                        None => found.push(place(length)),
                    }
                    // Another secret may begin in the end of this one, and reach beyond it.
                    from = from.max(start + length.saturating_sub(TELLING_LENGTH));
                    break;
                }
                rest = &rest[..length - 1];
            }
        }
        found
    }
}

impl Spellings {
    fn add_every_form(&mut self, text: &str) {
        let reach = Reach::of(text);
        self.add(text, reach);
        if reach == Reach::Anywhere {
            encodings::of(text).iter().for_each(|form| self.add(form, reach));
        }
        let may_be_escaped =
            |c: char| c.is_control() || "\"\\<>&{".contains(c) || !c.is_ascii() && !c.is_alphanumeric();
        if !text.contains(may_be_escaped) {
            return;
        }
        let as_json = escaped(text).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        // Twice, as when `jsonencode` has been at it before the engine quotes it.
        for form in [escaped(text), escaped(&escaped(text)), escaped(&as_json), as_json] {
            self.add(&form, reach);
            self.add(&form.replace("${", "$${").replace("%{", "%%{"), reach);
        }
        // A diff and a provisioner both put something in front of every line.
        for line in text.lines().filter(|line| line.contains(char::is_alphanumeric)) {
            self.add(line, if line.trim().len() < SHORTEST_FRAGMENT { Reach::WholeValue } else { Reach::Anywhere });
        }
        // The parts of structured text are secrets of their own, or known not to be.
        if parts_of(text).is_none() {
            let fragments = text.split(may_be_escaped).filter(|part| part.trim().len() >= SHORTEST_FRAGMENT);
            fragments.for_each(|fragment| self.add(fragment, Reach::Anywhere));
        }
    }

    fn add(&mut self, text: &str, reach: Reach) {
        let squeezed = Squeezed::of(text.as_bytes()).text.trim_ascii().to_vec();
        if !squeezed.is_empty() && self.known.get(&squeezed) < Some(&reach) {
            self.longest = self.longest.max(text.len());
            self.shortest = Some(self.shortest.map_or(squeezed.len(), |length| length.min(squeezed.len())));
            self.known.insert(squeezed, reach);
        }
    }

    /// The length of the longest secret that `text` starts with. Its neighbours in sorted order agree with it most.
    fn at_start_of(&self, mut text: &[u8]) -> Option<(usize, Reach)> {
        let agreement = |secret: &[u8], text: &[u8]| secret.iter().zip(text).take_while(|(a, b)| a == b).count();
        let after = self.known.range::<[u8], _>((Excluded(text), Unbounded)).next();
        let cut_short = after.map(|(secret, _)| agreement(secret, text)).filter(|length| *length >= TELLING_LENGTH);
        while let Some((secret, reach)) = self.known.range::<[u8], _>((Unbounded, Included(text))).next_back() {
            let length = agreement(secret, text);
            if Some(length) > cut_short && (length == secret.len() || length >= TELLING_LENGTH) {
                return Some((length, if length == secret.len() { *reach } else { Reach::Anywhere }));
            }
            if cut_short.is_some() {
                break;
            }
            text = &text[..length];
        }
        cut_short.map(|length| (length, Reach::Anywhere))
    }
}

fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}
