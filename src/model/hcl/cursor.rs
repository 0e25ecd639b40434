//! A position in native syntax, and the tokens that can be taken from it.

use unicode_ident::{is_xid_continue, is_xid_start};

/// The text is not HCL, or is beyond us.
pub struct Unreadable;

/// What a step of the parser has read. A failure has no details, since the engine is the one to report it.
pub type Parsed<T> = Result<T, Unreadable>;

/// Deeper nesting is left unread, so that it cannot overflow the stack.
pub const DEEPEST: usize = 200;

/// Symbols that begin with a shorter symbol.
const LONG_SYMBOLS: [&str; 8] = ["==", "!=", "<=", ">=", "=>", "::", "...", "<<"];

/// Always at a character boundary of `text`. The methods that take a token first pass the blanks before it.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    /// The end of what was last taken.
    pub offset: usize,
    /// Line breaks end an attribute or an object's entry, but mean nothing inside other brackets.
    pub ignores_line_breaks: bool,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The text from the next token on.
    pub fn ahead(&self) -> &'a str {
        let mut rest = self.rest();
        loop {
            let blank = match rest.as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\n', ..] | [b'\r', b'\n', ..] if self.ignores_line_breaks => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(length) => length + "/**/".len(),
                    None => return rest,
                },
                _ => return rest,
            };
            rest = &rest[blank..];
        }
    }

    pub fn next_offset(&self) -> usize {
        self.text.len() - self.ahead().len()
    }

    /// Takes the token whose length `measure` finds.
    fn take(&mut self, measure: impl FnOnce(&str) -> usize) -> Option<&'a str> {
        let ahead = self.ahead();
        let (token, rest) = ahead.split_at(measure(ahead));
        (!token.is_empty()).then(|| {
            self.offset = self.text.len() - rest.len();
            token
        })
    }

    /// Takes `symbol` if it is next, and is not just the start of a longer one.
    pub fn eat(&mut self, symbol: &str) -> bool {
        let is_next = |ahead: &str| {
            ahead.starts_with(symbol)
                && !LONG_SYMBOLS.iter().any(|long| long.len() > symbol.len() && ahead.starts_with(long))
        };
        self.take(|ahead| if is_next(ahead) { symbol.len() } else { 0 }).is_some()
    }

    pub fn expect(&mut self, symbol: &str) -> Parsed<()> {
        require(self.eat(symbol))
    }

    pub fn eat_line_break(&mut self) -> bool {
        self.eat("\n") || self.eat("\r\n")
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.take(|ahead| if &ahead[..name_length(ahead)] == word { word.len() } else { 0 }).is_some()
    }

    pub fn name(&mut self) -> Option<&'a str> {
        self.take(name_length)
    }

    /// Like the engine, this takes `1.2.3` for one token, which then proves to be no number.
    pub fn number(&mut self) -> Option<&'a str> {
        self.take(|ahead| {
            let (mut seen, mut length) = (0, 0);
            loop {
                seen += match ahead.as_bytes()[seen..] {
                    [b'0'..=b'9', ..] => 1,
                    [b'.', ..] if seen > 0 => 1,
                    [b'e' | b'E', b'0'..=b'9', ..] if seen > 0 => 2,
                    [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] if seen > 0 => 3,
                    _ => return length,
                };
                if !ahead[..seen].ends_with('.') {
                    length = seen;
                }
            }
        })
    }
}

pub fn require(is_right: bool) -> Parsed<()> {
    if is_right { Ok(()) } else { Err(Unreadable) }
}

/// The length of the name that `text` starts with, or 0. The engines allow a few more letters, such as U+037A.
pub fn name_length(text: &str) -> usize {
    if !text.starts_with(|c| c == '_' || is_xid_start(c)) {
        return 0;
    }
    text.find(|c| c != '-' && !is_xid_continue(c)).unwrap_or(text.len())
}
