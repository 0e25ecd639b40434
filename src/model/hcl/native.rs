//! Files in native syntax: their blocks and attributes.

use std::borrow::Cow;
use std::collections::HashSet;

use super::body::{Attribute, Block, Body};
use super::cursor::{Parsed, Unreadable, require};
use super::expression::Parser;
use super::text::Lines;

pub fn file(bytes: &[u8]) -> Option<Body> {
    let decoded = String::from_utf8_lossy(bytes);
    let text = decoded.strip_prefix('\u{feff}').unwrap_or(&decoded);
    let lines = Lines::of(text);
    let line_at = |offset| lines.at(offset);
    let mut parser = Parser::new(text, &line_at);
    let body = parser.nested(false, Parser::body).ok().filter(|_| parser.cursor.ahead().is_empty())?;
    // The engine allows bytes that are not UTF-8 in comments only.
    let is_garbled = |attribute: &&Attribute| {
        attribute.value.as_ref().is_some_and(|value| value.to_string().contains(char::REPLACEMENT_CHARACTER))
    };
    let has_bad_bytes = matches!(decoded, Cow::Owned(_));
    (!(has_bad_bytes && body.all_attributes().iter().any(is_garbled))).then_some(body)
}

impl Parser<'_> {
    /// Stops at the first line that does not start with a name.
    fn body(&mut self) -> Parsed<Body> {
        let (mut body, mut attribute_names) = (Body::default(), HashSet::new());
        loop {
            while self.cursor.eat_line_break() {}
            let Some(name) = self.cursor.name() else { return Ok(body) };
            if self.cursor.eat("=") {
                require(attribute_names.insert(name))?;
                body.attributes.push(self.attribute(name)?);
            } else {
                body.blocks.push(self.block(name)?);
            }
            require(self.cursor.eat_line_break() || self.cursor.ahead().is_empty())?;
        }
    }

    fn attribute(&mut self, name: &str) -> Parsed<Attribute> {
        let start = self.cursor.next_offset();
        let value = self.value_under(Some(name))?;
        let source = self.cursor.text[start..self.cursor.offset].into();
        Ok(Attribute { name: name.into(), source, value, usage: std::mem::take(&mut self.usage) })
    }

    fn block(&mut self, kind: &str) -> Parsed<Block> {
        let line = (self.line_at)(self.cursor.offset);
        let mut labels = Vec::new();
        while !self.cursor.eat("{") {
            let label = if self.cursor.eat("\"") { self.quoted()? } else { self.cursor.name().map(String::from) };
            labels.push(label.ok_or(Unreadable)?);
        }
        // A block that starts on the line of its brace holds one attribute, and ends on that line.
        let body = match self.cursor.name() {
            Some(name) => {
                self.cursor.expect("=")?;
                Body { attributes: vec![self.attribute(name)?], blocks: Vec::new() }
            }
            None => self.nested(false, Self::body)?,
        };
        self.cursor.expect("}")?;
        Ok(Block::new(kind, labels, line, body))
    }
}
