//! Finds the paths and the public types in one Rust file. It goes by tokens, so it sees inside macros, and is not
//! misled by comments or strings.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path, as in `["std", "env"]`.
pub type Segments = Vec<String>;

/// What one file says, apart from its items under `#[cfg(test)]`.
#[derive(Default)]
pub struct Scan {
    /// Every path in a `use` or in the code, with the module that it is written in.
    pub paths: Vec<(Segments, Segments)>,
    /// The full name that each `use` defines, and the path that it stands for.
    pub aliases: Vec<(Segments, Segments)>,
    pub undocumented_types: Vec<String>,
}

impl Scan {
    pub fn of(module: &[String], text: &str) -> Self {
        let mut scan = Self::default();
        scan.read(module, text.parse().expect("a source file is made of Rust's tokens"));
        scan
    }

    fn read(&mut self, module: &[String], stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let words: Vec<String> = tokens.iter().map(word).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (mut at, mut has_doc) = (0, false);
        while at < tokens.len() {
            let length_up_to =
                |ends: &[&str]| words[at..].iter().position(|it| ends.contains(it)).map_or(words.len() - at, |n| n + 1);
            let is_documented = std::mem::take(&mut has_doc);
            at += match words[at..] {
                ["#", "[]", ..] => {
                    let attribute = tokens[at + 1].to_string().replace(' ', "");
                    has_doc = is_documented || attribute.starts_with("[doc=");
                    if attribute == "[cfg(test)]" { length_up_to(&[";", "{}"]) } else { 2 }
                }
                ["use", next, ..] if next != "<" => {
                    let length = length_up_to(&[";"]);
                    self.read_use(module, &[], &tokens[at + 1..at + length - 1]);
                    length
                }
                ["mod", name, "{}", ..] => {
                    self.read(&[module, &[name.into()]].concat(), inside(&tokens[at + 2]));
                    3
                }
                // A name that starts with `$` is a macro's, and the type is checked where the macro is called.
                ["pub", "struct" | "enum" | "type", name, ..] | ["pub", "()", "struct" | "enum" | "type", name, ..] => {
                    self.undocumented_types.extend((!is_documented && name != "$").then(|| name.into()));
                    2
                }
                ["pub", "()", ..] => 2,
                [first, ":", ":", ..] if is_name(first) => {
                    let mut path = vec![first.to_string()];
                    while let [":", ":", next, ..] = words[at + 3 * path.len() - 2..]
                        && is_name(next)
                    {
                        path.push(next.into());
                    }
                    let length = 3 * path.len() - 2;
                    self.paths.push((module.into(), path));
                    length
                }
                _ => {
                    self.read(module, inside(&tokens[at]));
                    1
                }
            };
        }
    }

    /// Reads a list such as `a::{self, b as c}, d::*`.
    fn read_use(&mut self, module: &[String], prefix: &[String], list: &[TokenTree]) {
        for entry in list.split(|token| word(token) == ",").filter(|entry| !entry.is_empty()) {
            let last = &entry[entry.len() - 1];
            let names = entry.iter().map(word).take_while(|it| it != "as").filter(|it| is_name(it) || it == "*");
            let mut path: Segments = prefix.iter().cloned().chain(names).collect();
            if word(last) == "{}" {
                self.read_use(module, &path, &inside(last).into_iter().collect::<Vec<_>>());
                continue;
            }
            path.pop_if(|name| name == "self");
            let alias = if word(last) == "self" { path[path.len() - 1].clone() } else { word(last) };
            self.aliases.push(([module, &[alias]].concat(), path.clone()));
            self.paths.push((module.into(), path));
        }
    }
}

/// A token's text. A group stands as its two brackets, and a literal as nothing.
fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => "{}".into(),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => "[]".into(),
        TokenTree::Group(_) => "()".into(),
        TokenTree::Literal(_) => String::new(),
        other => other.to_string(),
    }
}

fn inside(token: &TokenTree) -> TokenStream {
    if let TokenTree::Group(group) = token { group.stream() } else { TokenStream::new() }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}
