//! Knows secret values and finds them in text, however the engine has quoted, wrapped or indented them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use aho_corasick::AhoCorasick;
use serde_json::Value;

use crate::engine::output::terminal::{BOX_SIDE, color_code_length, plain_line};
use crate::files;
use crate::model::hcl;

const MASK: &[u8] = b"********";
/// Only this much of a secret goes into the automaton; the rest is compared by hand.
const INDEXED_LENGTH: usize = 8;
/// The engine shortens long values, so a start of this length counts as the secret.
const TELLING_LENGTH: usize = 64;
const SHORTEST_FRAGMENT: usize = 12;
const SHORTEST_KEY: usize = 8;

/// Where a string counts as the secret. The shorter it is, the likelier it is to be ordinary text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Key,
    WholeValue,
    WholeWord,
    Anywhere,
}

#[derive(Default)]
pub struct Secrets {
    /// Each in the form that `squeeze` gives it.
    known: BTreeMap<Vec<u8>, Reach>,
    longest: usize,
    automaton: OnceCell<AhoCorasick>,
}

impl Secrets {
    pub fn learn<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        values.into_iter().for_each(|value| self.learn_value(value));
    }

    fn learn_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                self.learn_text(text);
                if !text.is_ascii() {
                    self.learn_text(&hcl::normalised(text));
                }
            }
            Value::Number(number) => self.learn_text(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.learn_value(item)),
            Value::Object(entries) => {
                // A key can be a token. One that looks like the name of an attribute is taken for that.
                let is_name = |key: &str| key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
                for (key, item) in entries {
                    if key.len() >= SHORTEST_KEY && !is_name(key) {
                        self.add(key, Reach::Key);
                    }
                    self.learn_value(item);
                }
            }
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn learn_text(&mut self, text: &str) {
        let reach = match text.trim().len() {
            _ if matches!(text, "true" | "false" | "null") => Reach::WholeValue,
            0..4 => Reach::WholeValue,
            4..6 => Reach::WholeWord,
            _ => Reach::Anywhere,
        };
        self.add(text, reach);
        let may_be_escaped =
            |c: char| c.is_control() || "\"\\<>&{".contains(c) || !c.is_ascii() && !c.is_alphanumeric();
        let is_structured = text.trim_start().starts_with(['{', '[']);
        if !is_structured && !text.contains(may_be_escaped) {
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
        // The engine takes JSON text apart to print it, and so does a variable of a collection type.
        match is_structured.then(|| serde_json::from_str(text).ok().or_else(|| hcl::constant_of(text))).flatten() {
            Some(parsed) => self.learn_value(&parsed),
            None => {
                let fragments = text.split(may_be_escaped).filter(|part| part.trim().len() >= SHORTEST_FRAGMENT);
                fragments.for_each(|fragment| self.add(fragment, Reach::Anywhere));
            }
        }
    }

    fn add(&mut self, text: &str, reach: Reach) {
        let squeezed = Squeezed::of(text.as_bytes()).text.trim_ascii().to_vec();
        if !squeezed.is_empty() && self.known.get(&squeezed) < Some(&reach) {
            self.longest = self.longest.max(text.len());
            self.known.insert(squeezed, reach);
            self.automaton.take();
        }
    }

    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_part(text.as_bytes(), 0..text.len())).into()
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.find(text.as_bytes()).is_empty()
    }

    /// A part of a file, read with enough around it to see a secret that straddles either end.
    pub fn mask_file_part(&self, file: &File, part: Range<u64>) -> io::Result<Vec<u8>> {
        let margin = if self.known.is_empty() { 0 } else { 4 * self.longest as u64 + 256 };
        let start = part.start.saturating_sub(margin);
        let mut window = vec![0; ((part.end + margin).min(file.metadata()?.len()) - start) as usize];
        file.read_exact_at(&mut window, start)?;
        Ok(self.mask_part(&window, (part.start - start) as usize..(part.end - start) as usize))
    }

    fn mask_part(&self, text: &[u8], part: Range<usize>) -> Vec<u8> {
        let mut masked = Vec::with_capacity(part.len());
        let mut copied = part.start;
        for secret in self.find(text).into_iter().filter(|secret| secret.end > part.start && secret.start < part.end) {
            masked.extend_from_slice(&text[copied..secret.start.max(copied)]);
            masked.extend_from_slice(MASK);
            copied = secret.end.min(part.end);
        }
        masked.extend_from_slice(&text[copied..part.end]);
        masked
    }

    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        if self.known.is_empty() {
            return Vec::new();
        }
        let automaton = self.automaton.get_or_init(|| {
            let mut starts: Vec<&[u8]> =
                self.known.keys().map(|secret| &secret[..secret.len().min(INDEXED_LENGTH)]).collect();
            starts.dedup();
            files::searcher(starts)
        });
        let squeezed = Squeezed::of(text);
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(hit) = automaton.find(&squeezed.text[from..]) {
            let start = from + hit.start();
            let place = |length: usize| squeezed.original(start)..squeezed.original(start + length - 1) + 1;
            let secret = self.at_start_of(&squeezed.text[start..]).filter(|(length, reach)| {
                is_within_reach(*reach, &text[..place(*length).start], &text[place(*length).end..])
            });
            found.extend(secret.map(|(length, _)| place(length)));
            from = start + secret.map_or(1, |(length, _)| length);
        }
        found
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

fn is_within_reach(reach: Reach, before: &[u8], after: &[u8]) -> bool {
    const CONTEXT: usize = 96;
    if reach == Reach::Anywhere {
        return true;
    }
    let before =
        before[before.len().saturating_sub(CONTEXT)..].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let follows_word = before.last().is_some_and(u8::is_ascii_alphanumeric) && !ends_with_color_code(before);
    if follows_word || after.first().is_some_and(u8::is_ascii_alphanumeric) {
        return false;
    }
    if reach == Reach::WholeWord {
        return true;
    }
    let after = after[..after.len().min(CONTEXT)].split(|byte| *byte == b'\n').next().unwrap_or_default();
    let (before, after) = (plain_line(before), plain_line(after));
    if reach == Reach::Key {
        return after.trim_start_matches(['\\', '"', ' ']).chars().next().is_none_or(|next| "=:]".contains(next));
    }
    match (before.strip_suffix('"'), after.starts_with('"')) {
        (Some(before), true) => {
            let is_key = before.strip_suffix('[').is_some_and(|name| name.ends_with(char::is_alphanumeric));
            !is_key && !before.ends_with("\" ") && !before.ends_with("resource ")
        }
        _ => {
            let opens = ["=", "->", "):"].iter().any(|sign| before.ends_with(sign))
                || before.chars().all(|c| " +-~".contains(c));
            opens && (after.is_empty() || after == "," || after.starts_with(" ->"))
        }
    }
}

fn ends_with_color_code(text: &[u8]) -> bool {
    text.iter()
        .rposition(|byte| *byte == 0x1b)
        .is_some_and(|start| color_code_length(&text[start..]) == Some(text.len() - start))
}

/// Text without colour codes, and with one space for each run of white space and box sides.
struct Squeezed {
    text: Vec<u8>,
    /// From each of these offsets on, the original is further ahead by that many bytes.
    shifts: Vec<(u32, u32)>,
}

impl Squeezed {
    fn of(original: &[u8]) -> Self {
        let mut squeezed = Self { text: Vec::with_capacity(original.len()), shifts: Vec::new() };
        let (mut index, mut shift) = (0, 0);
        while let Some(&byte) = original.get(index) {
            let rest = &original[index..];
            let (kept, length) = match byte {
                0x1b if color_code_length(rest).is_some() => (None, color_code_length(rest).unwrap_or(1)),
                0xe2 if rest.starts_with(BOX_SIDE.as_bytes()) => (Some(b' '), BOX_SIDE.len()),
                _ if byte.is_ascii_whitespace() => (Some(b' '), 1),
                _ => (Some(byte), 1),
            };
            if let Some(kept) = kept.filter(|kept| *kept != b' ' || squeezed.text.last() != Some(&b' ')) {
                if index - squeezed.text.len() != shift {
                    shift = index - squeezed.text.len();
                    squeezed.shifts.push((squeezed.text.len() as u32, shift as u32));
                }
                squeezed.text.push(kept);
            }
            index += length;
        }
        squeezed
    }

    fn original(&self, offset: usize) -> usize {
        let passed = self.shifts.partition_point(|(from, _)| *from as usize <= offset);
        offset + passed.checked_sub(1).map_or(0, |last| self.shifts[last].1 as usize)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.learn([&secret.into()]);
        secrets
    }

    #[test]
    fn secrets_are_found_however_they_are_printed() {
        for (secret, text, masked) in [
            ("correct horse battery", "was correct horse\n\x1b[31m│\x1b[0m battery, so", "was ********, so"),
            ("a\"b\\c${d}", r#"= "a\"b\\c$${d}""#, r#"= "********""#),
            ("first line of it\nend", "  - first line of it\n  - end\nthe end", "  - ********\n  - ********\nthe end"),
            (r#"{"Resource":"hunter2"}"#, "Resources: Resource = \"hunter2\"", "Resources: Resource = \"********\""),
            ("pa\u{308}ssword", "p\u{e4}ssword", "********"),
        ] {
            assert_eq!(knowing(secret).mask(text), masked);
        }
    }

    #[test]
    fn a_very_short_secret_is_masked_only_as_a_whole_value() {
        let ordinary = "Resources: 1 added, 1 changed. a.b[1] a.b[\"1\"] resource \"a\" \"1\" v1.1";
        assert_eq!(knowing("1").mask(ordinary), ordinary);
        assert_eq!(knowing("1").mask("~ pin = 1 -> 2\n~ pin = \"1\""), "~ pin = ******** -> 2\n~ pin = \"********\"");
    }

    #[test]
    fn no_cut_through_a_file_exposes_part_of_a_secret() {
        let secret = "Z".repeat(150);
        let text = format!("before {secret} after");
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let length = text.len() as u64;
        for cut in 0..=length {
            let halves = [0..cut, cut..length].map(|part| knowing(&secret).mask_file_part(&file, part).unwrap());
            assert_eq!(String::from_utf8(halves.concat()).unwrap().replace('*', ""), "before  after", "cut at {cut}");
        }
    }
}
