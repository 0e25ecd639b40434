//! Addresses as `state list` prints them, and patterns over them.

use std::fmt;

use wildmatch::WildMatchPattern;

/// A module call or a resource, with its instance key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment<'a> {
    /// `module.a`, `aws_instance.b` or `data.aws_ami.c`.
    pub name: &'a str,
    /// With its brackets, or empty.
    pub key: &'a str,
    /// Where the segment ends in the address.
    end: usize,
}

impl Segment<'_> {
    pub fn is_module(&self) -> bool {
        self.name.starts_with("module.")
    }
}

/// The segments of the address that `text` starts with, and the text after it.
pub fn split(text: &str) -> (Vec<Segment<'_>>, &str) {
    let mut segments: Vec<Segment> = Vec::new();
    let mut start = 0;
    while let Some(segment) = segment_at(text, start) {
        segments.push(segment);
        if !segment.is_module() || !text[segment.end..].starts_with('.') {
            break;
        }
        start = segment.end + 1;
    }
    let end = segments.last().map_or(0, |last| last.end);
    (segments, &text[end..])
}

/// The address that `text` starts with; empty if there is none.
pub fn leading(text: &str) -> &str {
    &text[..text.len() - split(text).1.len()]
}

fn segment_at(text: &str, start: usize) -> Option<Segment<'_>> {
    let name_end = |from: usize| {
        let length = text[from..].find(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' && c != '-');
        Some(length.map_or(text.len(), |length| from + length)).filter(|end| *end > from)
    };
    let mut end = name_end(start)?;
    for _ in 0..if matches!(&text[start..end], "data" | "ephemeral") { 2 } else { 1 } {
        text[end..].strip_prefix('.')?;
        end = name_end(end + 1)?;
    }
    let key = &text[end..end + key_length(&text[end..]).unwrap_or(0)];
    Some(Segment { name: &text[start..end], key, end: end + key.len() })
}

fn key_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let length = match inside.strip_prefix('"') {
        Some(quoted) => {
            let mut escaped = false;
            let closes = |c: char| {
                let closes = !escaped && (c == '"' || c == '\n');
                escaped = c == '\\' && !escaped;
                closes
            };
            let close = quoted.find(closes)?;
            quoted[close..].starts_with('"').then_some(close + 2)?
        }
        None => inside.find(|c: char| !c.is_ascii_digit()).filter(|digits| *digits > 0)?,
    };
    inside[length..].starts_with(']').then_some(length + 2)
}

/// Whether `text` is one address and nothing else, so that it can go into HCL as it is.
pub fn is_valid(text: &str) -> bool {
    let has_template = |key: &str| {
        let unescaped = key.replace("$${", "").replace("%%{", "");
        unescaped.contains("${") || unescaped.contains("%{")
    };
    let (segments, rest) = split(text);
    !segments.is_empty() && rest.is_empty() && !segments.iter().any(|segment| has_template(segment.key))
}

/// `name` inside the module `parent`, which is empty for the root.
pub fn qualified(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}.{name}") }
}

/// Whether it is the address of something that is only read: a data source or an ephemeral resource.
pub fn is_data(address: &str) -> bool {
    split(address).0.last().is_some_and(|last| last.name.starts_with("data.") || last.name.starts_with("ephemeral."))
}

/// The address without instance keys: the block that declares it.
pub fn without_keys(address: &str) -> String {
    split(address).0.iter().map(|segment| segment.name).collect::<Vec<_>>().join(".")
}

/// Whether `address` is `outer` or lies inside it.
pub fn is_within(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Whether `address` lies in one end of a move. Beside an end with a key, one without means only the keyless instance.
pub fn is_within_end(address: &str, end: &str, other_end: &str) -> bool {
    is_within(address, end) && !(other_end.ends_with(']') && address[end.len()..].starts_with('['))
}

/// The instances that `address` lies in, outermost first, ending with itself; each also without its own key.
pub fn enclosing(address: &str) -> impl Iterator<Item = (&str, &str)> {
    let segments = split(address).0.into_iter();
    segments.map(|segment| (&address[..segment.end], &address[..segment.end - segment.key.len()]))
}

/// A string key as the engine prints it.
pub fn quoted_key(key: &str) -> String {
    let mut quoted = String::from("[\"");
    let mut chars = key.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' | '\r' | '\t' | '"' | '\\' => quoted.extend(c.escape_default()),
            '$' | '%' if chars.peek() == Some(&'{') => quoted.extend([c, c]),
            _ if is_printable(c) => quoted.push(c),
            '\0'..='\u{ffff}' => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    quoted + "\"]"
}

/// Rust leaves the same characters unescaped as Go does, except for a combining mark at the start of a string.
fn is_printable(c: char) -> bool {
    if c.is_ascii() { !c.is_ascii_control() } else { format!("a{c}").escape_debug().count() == 2 }
}

/// An address in which `*` matches any run of characters. It covers the instances and the contents of what it names.
#[derive(Clone)]
pub struct Pattern {
    text: String,
    wildcard: Option<WildMatchPattern<'*', '\0'>>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        Self { text: text.into(), wildcard: text.contains('*').then(|| WildMatchPattern::new(text)) }
    }

    pub fn covers(&self, address: &str) -> bool {
        self.outermost_match(address).is_some()
    }

    /// The outermost module or resource instance that matches and holds `address`.
    pub fn outermost_match<'a>(&self, address: &'a str) -> Option<&'a str> {
        let fixed_start = self.text.split('*').next().unwrap_or_default();
        if !address.starts_with(fixed_start) {
            return None;
        }
        let matches = |text: &str| self.wildcard.as_ref().map_or(text == self.text, |wildcard| wildcard.matches(text));
        enclosing(address).find(|(instance, whole)| matches(instance) || matches(whole)).map(|(instance, _)| instance)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_instances_and_contents_but_not_neighbours() {
        for (pattern, address, unit) in [
            ("a.b", "a.b[0]", Some("a.b[0]")),
            ("a.b", "a.bc", None),
            ("a.b[1]", "a.b[10]", None),
            ("a", "a.b", None),
            ("module.m", r#"module.m["x"].a.b"#, Some(r#"module.m["x"]"#)),
            ("module.m-*", "module.m-1.module.n.a.b[0]", Some("module.m-1")),
            (r#"a.b["x?"]"#, r#"a.b["xy"]"#, None),
            (r#"a.b["x-*"]"#, r#"a.b["x-\"].y"]"#, Some(r#"a.b["x-\"].y"]"#)),
            ("*.a.b", "module.m.a.b[2]", Some("module.m.a.b[2]")),
            ("a.b", "data.a.b", None),
        ] {
            assert_eq!(Pattern::new(pattern).outermost_match(address), unit, "{pattern} on {address}");
        }
    }

    #[test]
    fn only_a_lone_address_is_valid() {
        for address in ["a.b", "module.m[0]", r#"module.m["a.b"].data.c.d["$${x}"]"#] {
            assert!(is_valid(address), "{address}");
        }
        for text in ["", "a", "a.b.c", "a.b\n}", "a.b[x]", r#"a.b["${file("x")}"]"#, r#"a.b["${x}"]"#, "a.b[\"\n\"]"] {
            assert!(!is_valid(text), "{text}");
        }
    }
}
