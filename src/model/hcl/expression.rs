//! Expressions in native syntax. One pass checks the grammar, notes the usage and builds the value of a constant.
//! Nothing is computed, so the precedence of operators does not matter.

use serde_json::{Map, Value};

use super::body::{Reference, Usage};
use super::cursor::{Cursor, DEEPEST, Parsed, Unreadable, require};
use super::number;
use super::text::{normalised, scalar_text};

const VOLATILE_FUNCTIONS: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];
const BINARY_OPERATORS: [&str; 13] = ["==", "!=", "&&", "||", "<=", ">=", "<", ">", "+", "-", "*", "/", "%"];

/// Reads forwards only, so its time is linear in the text. After an error it is of no further use.
pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    /// Of what has been read so far.
    pub usage: Usage,
    /// The variables of enclosing `for` expressions, which hide anything of the same name.
    pub bound: Vec<&'a str>,
    pub line_at: &'a dyn Fn(usize) -> usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, line_at: &'a dyn Fn(usize) -> usize) -> Self {
        let cursor = Cursor { text, offset: 0, ignores_line_breaks: true };
        Self { cursor, usage: Usage::default(), bound: Vec::new(), line_at, depth: 0 }
    }

    /// Reads what lies one level further in.
    pub fn nested<T>(&mut self, ignores_line_breaks: bool, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        require(self.depth < DEEPEST)?;
        let outer = (self.depth, self.cursor.ignores_line_breaks);
        (self.depth, self.cursor.ignores_line_breaks) = (self.depth + 1, ignores_line_breaks);
        let inner = read(self)?;
        (self.depth, self.cursor.ignores_line_breaks) = outer;
        Ok(inner)
    }

    /// An expression with nothing after it.
    fn sole_expression(&mut self) -> Parsed<Option<Value>> {
        let value = self.expression()?;
        require(self.cursor.ahead().is_empty()).map(|()| value)
    }

    pub fn expression(&mut self) -> Parsed<Option<Value>> {
        let mut value = self.operand()?;
        loop {
            if self.cursor.eat("?") {
                self.nested(self.cursor.ignores_line_breaks, Self::expression)?;
                self.cursor.expect(":")?;
            } else if !self.eat_binary_operator() {
                return Ok(value);
            }
            self.operand()?;
            value = None;
        }
    }

    fn eat_binary_operator(&mut self) -> bool {
        let ahead = self.cursor.ahead();
        BINARY_OPERATORS.iter().any(|operator| ahead.starts_with(operator) && self.cursor.eat(operator))
    }

    fn operand(&mut self) -> Parsed<Option<Value>> {
        let is_negated = self.cursor.eat("-");
        if is_negated || self.cursor.eat("!") {
            let inner = self.nested(self.cursor.ignores_line_breaks, Self::operand)?;
            let value = inner.as_ref().filter(|_| is_negated).and_then(number::negated);
            if let Some(value) = &value {
                // The sign is part of the number that was just noted.
                self.usage.literals.pop();
                self.usage.note_literal(value);
            }
            return Ok(value);
        }
        let start = self.cursor.next_offset();
        let value = match self.cursor.name() {
            None => self.term()?,
            Some(name) if self.cursor.ahead().starts_with('(') || self.cursor.ahead().starts_with("::") => {
                self.call(name).map(|()| None)?
            }
            Some("true") => Some(true.into()),
            Some("false") => Some(false.into()),
            Some("null") => Some(Value::Null),
            Some(name) if self.bound.contains(&name) => None,
            Some(name) => return self.reference(name, start).map(|()| None),
        };
        let end = self.cursor.offset;
        self.steps(&mut Vec::new())?;
        Ok(value.filter(|_| self.cursor.offset == end))
    }

    fn term(&mut self) -> Parsed<Option<Value>> {
        let literal = if let Some(written) = self.cursor.number() {
            number::value(written)?
        } else if self.cursor.eat("\"") {
            self.quoted()?.map(|text| normalised(&text).into())
        } else if self.cursor.eat("<<") {
            self.heredoc()?.map(|text| normalised(&text).into())
        } else if self.cursor.eat("(") {
            return self.expression_before(")");
        } else if self.cursor.eat("[") {
            return self.nested(true, Self::tuple);
        } else {
            self.cursor.expect("{")?;
            return self.nested(true, Self::object);
        };
        Ok(literal.inspect(|literal| self.usage.note_literal(literal)))
    }

    fn expression_before(&mut self, closer: &str) -> Parsed<Option<Value>> {
        self.nested(true, |parser| {
            let value = parser.expression()?;
            parser.cursor.expect(closer).map(|()| value)
        })
    }

    fn reference(&mut self, root: &str, start: usize) -> Parsed<()> {
        // It goes before the references in its own indexes.
        let place = self.usage.references.len();
        let mut names = vec![root.into()];
        self.steps(&mut names)?;
        self.usage.references.insert(place, Reference { names, line: (self.line_at)(start) });
        Ok(())
    }

    /// Any `.name`, `[index]` and splats. Adds the names up to the first step that is not a constant.
    fn steps(&mut self, names: &mut Vec<String>) -> Parsed<()> {
        let (mut is_constant, mut is_in_dot_splat) = (true, false);
        loop {
            if self.cursor.eat("[") {
                is_in_dot_splat = false;
                if self.cursor.eat("*") {
                    is_constant = false;
                    self.cursor.expect("]")?;
                } else {
                    is_constant &= self.expression_before("]")?.is_some();
                }
            } else if !self.cursor.eat(".") {
                return Ok(());
            } else if let Some(name) = self.cursor.name() {
                names.extend(is_constant.then(|| name.into()));
            } else if let Some(index) = self.cursor.number() {
                require(!index.contains('.'))?;
            } else {
                require(!is_in_dot_splat && self.cursor.eat("*"))?;
                (is_constant, is_in_dot_splat) = (false, true);
            }
        }
    }

    fn call(&mut self, mut function: &'a str) -> Parsed<()> {
        while self.cursor.eat("::") {
            function = self.cursor.name().ok_or(Unreadable)?;
        }
        self.cursor.expect("(")?;
        let literals_before = self.usage.literals.len();
        self.nested(true, |parser| {
            while !parser.cursor.eat(")") {
                parser.expression()?;
                if parser.cursor.eat("...") || !parser.cursor.eat(",") {
                    return parser.cursor.expect(")");
                }
            }
            Ok(())
        })?;
        self.usage.is_volatile |= VOLATILE_FUNCTIONS.contains(&function);
        if function == "sensitive" {
            self.usage.literals.truncate(literals_before);
        }
        Ok(())
    }

    fn tuple(&mut self) -> Parsed<Option<Value>> {
        if self.cursor.eat_word("for") {
            return self.for_expression("]").map(|()| None);
        }
        let mut items = Vec::new();
        while !self.cursor.eat("]") {
            items.push(self.expression()?);
            require(self.cursor.eat(",") || self.cursor.ahead().starts_with(']'))?;
        }
        Ok(items.into_iter().collect())
    }

    fn object(&mut self) -> Parsed<Option<Value>> {
        if self.cursor.eat_word("for") {
            return self.for_expression("}").map(|()| None);
        }
        self.cursor.ignores_line_breaks = false;
        let mut entries = Some(Map::new());
        while !self.cursor.eat("}") {
            if self.cursor.eat_line_break() {
                continue;
            }
            let key = self.key()?;
            require(self.cursor.eat("=") || self.cursor.eat(":"))?;
            match (self.value_under(key.as_deref())?, key, &mut entries) {
                (Some(value), Some(key), Some(entries)) => drop(entries.insert(key, value)),
                _ => entries = None,
            }
            require(self.cursor.eat(",") || self.cursor.eat_line_break() || self.cursor.ahead().starts_with('}'))?;
        }
        Ok(entries.map(Value::Object))
    }

    /// A name on its own stands for itself, and refers to nothing.
    fn key(&mut self) -> Parsed<Option<String>> {
        let mut probe = self.cursor;
        let name = probe.name();
        let after_name = probe;
        let Some(name) = name.filter(|_| probe.eat("=") || probe.eat(":")) else {
            return Ok(self.expression()?.as_ref().and_then(scalar_text));
        };
        self.cursor = after_name;
        let key = normalised(name).into_owned();
        self.usage.literals.push(key.clone());
        Ok(Some(key))
    }

    /// The expression under a key, which is `None` if it is computed.
    pub fn value_under(&mut self, key: Option<&str>) -> Parsed<Option<Value>> {
        let literals_before = self.usage.literals.len();
        let value = self.expression()?;
        self.usage.withhold_credentials(key, literals_before);
        Ok(value)
    }

    fn for_expression(&mut self, closer: &str) -> Parsed<()> {
        let bound_before = self.bound.len();
        self.for_clause()?;
        self.cursor.expect(":")?;
        let first = self.expression()?;
        if closer == "}" {
            self.cursor.expect("=>")?;
            self.value_under(first.as_ref().and_then(Value::as_str))?;
            self.cursor.eat("...");
        }
        if self.cursor.eat_word("if") {
            self.expression()?;
        }
        self.bound.truncate(bound_before);
        self.cursor.expect(closer)
    }

    /// `key, value in collection`. The caller unbinds the two names where their scope ends.
    pub fn for_clause(&mut self) -> Parsed<()> {
        let first = self.cursor.name().ok_or(Unreadable)?;
        let second = self.cursor.eat(",").then(|| self.cursor.name().ok_or(Unreadable)).transpose()?;
        require(self.cursor.eat_word("in"))?;
        self.expression()?;
        self.bound.push(first);
        self.bound.extend(second);
        Ok(())
    }
}

pub fn is_expression(text: &str) -> bool {
    Parser::new(text, &|_| 0).sole_expression().is_ok()
}

/// The list or object that a string spells out, in JSON or in HCL.
pub fn collection_in(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok().or_else(|| constant_of(text)))?
}

pub fn constant_of(text: &str) -> Option<Value> {
    Parser::new(text, &|_| 0).sole_expression().ok()?
}

/// The entries of an object whose keys and values are bare or quoted names, as in `{ aws = aws.west }`.
pub fn name_pairs(text: &str) -> Vec<(String, String)> {
    let name = |parser: &mut Parser| {
        let quoted = parser.expression().ok()?;
        let bare = parser.usage.references.drain(..).next().map(|reference| reference.names.join("."));
        bare.or_else(|| quoted?.as_str().map(String::from))
    };
    let mut parser = Parser::new(text, &|_| 0);
    if !parser.cursor.eat("{") {
        return Vec::new();
    }
    let pair = || {
        parser.cursor.eat(",");
        let key = name(&mut parser)?;
        (parser.cursor.eat("=") || parser.cursor.eat(":")).then_some(())?;
        Some((key, name(&mut parser)?))
    };
    std::iter::from_fn(pair).collect()
}
