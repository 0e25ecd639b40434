//! Python literals, which templating yields when it turns a dictionary into text.

use std::iter::{Peekable, from_fn};
use std::str::Chars;

/// Respells a literal as JSON. The result may still be malformed.
pub fn to_json(literal: &str) -> Option<String> {
    let mut json = String::new();
    let mut chars = literal.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => json += &serde_json::to_string(&string(&mut chars, c)?).ok()?,
            '(' => json.push('['),
            ')' | ']' | '}' => {
                json.truncate(json.strip_suffix(',').map_or(json.len(), str::len));
                json.push(if c == ')' { ']' } else { c });
            }
            _ if c.is_whitespace() => {}
            _ if c.is_alphanumeric() || c == '-' => {
                let rest = from_fn(|| chars.next_if(|c| c.is_alphanumeric() || ".+-".contains(*c)));
                let word: String = [c].into_iter().chain(rest).collect();
                match word.as_str() {
                    "True" => json += "true",
                    "False" => json += "false",
                    "None" => json += "null",
                    "u" => {}
                    _ if chars.peek() == Some(&':') && word.parse::<i64>().is_ok() => json += &format!("\"{word}\""),
                    _ => json += &word,
                }
            }
            _ => json.push(c),
        }
    }
    Some(json)
}

fn string(chars: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some(text),
            '\\' => match chars.next()? {
                'n' => text.push('\n'),
                'r' => text.push('\r'),
                't' => text.push('\t'),
                'x' => text.push(code_point(chars, 2)?),
                'u' => text.push(code_point(chars, 4)?),
                'U' => text.push(code_point(chars, 8)?),
                c @ ('\\' | '\'' | '"') => text.push(c),
                // Python's own `repr` writes none of these; refusing beats misreading them.
                'a' | 'b' | 'f' | 'v' | 'N' | '\n' | '0'..='7' => return None,
                c => text.extend(['\\', c]),
            },
            c => text.push(c),
        }
    }
}

fn code_point(chars: &mut Peekable<Chars>, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}
