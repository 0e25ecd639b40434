//! Templates: quoted strings, heredocs and the strings of JSON syntax. A *sequence* is a `${...}` or a `%{...}`.

use super::cursor::{Parsed, Unreadable, name_length, require};
use super::expression::Parser;
use super::write::escaped;

#[derive(Clone, Copy, PartialEq)]
enum Form<'a> {
    Quoted,
    Heredoc { marker: &'a str },
    Json,
}

/// A directive that is still to be closed.
enum Open {
    If,
    Else,
    For { bound_before: usize },
}

#[derive(Default)]
struct Template {
    /// Up to the end of the last sequence, as it would be written between quotes. Empty if there is none.
    head: String,
    /// The text after that, with its escapes resolved.
    tail: String,
}

impl Template {
    fn constant(self) -> Option<String> {
        self.head.is_empty().then_some(self.tail)
    }
}

impl<'a> Parser<'a> {
    /// Reads on from an opening quote. The text is known if it has no sequence.
    pub fn quoted(&mut self) -> Parsed<Option<String>> {
        self.template(Form::Quoted).map(Template::constant)
    }

    /// Reads on from `<<`, and leaves the line break after the closing marker.
    pub fn heredoc(&mut self) -> Parsed<Option<String>> {
        let is_indented = self.eat_text("-");
        let marker = &self.cursor.rest()[..name_length(self.cursor.rest())];
        self.cursor.offset += marker.len();
        require(!marker.is_empty() && (self.eat_text("\n") || self.eat_text("\r\n")))?;
        let text = self.template(Form::Heredoc { marker })?.constant();
        Ok(if is_indented { text.as_deref().and_then(unindented) } else { text })
    }

    /// Reads all of the text as the content of a JSON string, and gives the same template in native syntax.
    pub fn json_template(&mut self) -> Parsed<String> {
        self.template(Form::Json).map(|template| format!("\"{}{}\"", template.head, escaped(&template.tail)))
    }

    /// Unlike a token, text has no blanks before it.
    fn eat_text(&mut self, text: &str) -> bool {
        let is_next = self.cursor.rest().starts_with(text);
        self.cursor.offset += if is_next { text.len() } else { 0 };
        is_next
    }

    fn template(&mut self, form: Form) -> Parsed<Template> {
        let (mut template, mut open) = (Template::default(), Vec::new());
        while !self.eat_end(form) {
            let (start, rest) = (self.cursor.offset, self.cursor.rest());
            let (length, text) = match rest.as_bytes() {
                [] => return Err(Unreadable),
                [b'$', b'$', b'{', ..] => (3, "${"),
                [b'%', b'%', b'{', ..] => (3, "%{"),
                [b'$' | b'%', b'{', ..] => {
                    self.nested(true, |parser| parser.sequence(&mut open))?;
                    template.head += &escaped(&std::mem::take(&mut template.tail));
                    template.head += &self.cursor.text[start..self.cursor.offset];
                    continue;
                }
                [b'\\', ..] if form == Form::Quoted => {
                    template.tail.push(self.escape().ok_or(Unreadable)?);
                    continue;
                }
                [b'\n', ..] if form != Form::Quoted => (1, "\n"),
                [b'\r', b'\n', ..] if form != Form::Quoted => (2, "\r\n"),
                [b'\r' | b'\n', ..] => return Err(Unreadable),
                [_, later @ ..] => {
                    let length = 1 + later.iter().take_while(|byte| !b"$%\\\"\r\n".contains(byte)).count();
                    (length, &rest[..length])
                }
            };
            template.tail += text;
            self.cursor.offset += length;
        }
        require(open.is_empty()).map(|()| template)
    }

    fn eat_end(&mut self, form: Form) -> bool {
        match form {
            Form::Quoted => self.eat_text("\""),
            Form::Json => self.cursor.rest().is_empty(),
            Form::Heredoc { marker } => {
                let is_at_line_start = self.cursor.text[..self.cursor.offset].ends_with('\n');
                let line = is_at_line_start.then(|| self.cursor.rest().split_once('\n')).flatten();
                let line = line.map(|(line, _)| line.strip_suffix('\r').unwrap_or(line));
                line.is_some_and(|line| line.trim() == marker && !line.contains('\r') && self.eat_text(line))
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let rest = self.cursor.rest();
        let code_point = |digits: usize| {
            let hex = rest.get(2..2 + digits).filter(|hex| !hex.starts_with('+'))?;
            Some((2 + digits, char::from_u32(u32::from_str_radix(hex, 16).ok()?)?))
        };
        let (length, meant) = match rest.as_bytes().get(1)? {
            b'n' => (2, '\n'),
            b'r' => (2, '\r'),
            b't' => (2, '\t'),
            b'"' => (2, '"'),
            b'\\' => (2, '\\'),
            b'u' => code_point(4)?,
            b'U' => code_point(8)?,
            _ => return None,
        };
        self.cursor.offset += length;
        Some(meant)
    }

    fn sequence(&mut self, open: &mut Vec<Open>) -> Parsed<()> {
        let is_directive = self.cursor.rest().starts_with('%');
        self.cursor.offset += "${".len();
        self.eat_text("~");
        if is_directive {
            self.directive(open)?;
        } else {
            self.expression()?;
        }
        require(self.cursor.eat("}") || self.cursor.eat("~}"))
    }

    fn directive(&mut self, open: &mut Vec<Open>) -> Parsed<()> {
        match self.cursor.name().ok_or(Unreadable)? {
            "if" => {
                open.push(Open::If);
                self.expression()?;
            }
            "for" => {
                open.push(Open::For { bound_before: self.bound.len() });
                self.for_clause()?;
            }
            closer => match (open.pop(), closer) {
                (Some(Open::If), "else") => open.push(Open::Else),
                (Some(Open::If | Open::Else), "endif") => {}
                (Some(Open::For { bound_before }), "endfor") => self.bound.truncate(bound_before),
                _ => return Err(Unreadable),
            },
        }
        Ok(())
    }
}

/// The text of a `<<-` heredoc. Blank lines do not count towards the indentation, and keep theirs.
fn unindented(text: &str) -> Option<String> {
    let is_blank = |line: &str| line.trim_start().is_empty();
    let indentation = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let shared = text.lines().filter(|line| !is_blank(line)).map(indentation).min().unwrap_or(0);
    // The engine removes an accent along with the space that it follows. We cannot tell accents from other symbols.
    let may_be_accent = |c: char| !c.is_ascii() && !c.is_whitespace() && !unicode_ident::is_xid_start(c);
    let unindented_line = |line| {
        if shared == 0 || is_blank(line) {
            return Some(line);
        }
        let (start, first) = line.char_indices().nth(shared)?;
        (!may_be_accent(first)).then(|| &line[start..])
    };
    text.split_inclusive('\n').map(unindented_line).collect()
}
