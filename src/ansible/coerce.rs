//! The conversions that `AnsibleModule` applies to arguments. `None` means that a value does not fit.

use std::fs;

use serde_json::{Map, Value};

pub fn python_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "NoneType",
        Value::Bool(_) => "bool",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "int",
        Value::String(_) => "str",
        Value::Array(_) => "list",
        Value::Object(_) => "dict",
    }
}

pub fn boolean(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        Value::Number(_) => integer(value).filter(|number| (0..=1).contains(number)).map(|number| number == 1),
        Value::String(word) => match word.trim().to_lowercase().as_str() {
            "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
            "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
            _ => None,
        },
        _ => None,
    }
}

pub fn integer(value: &Value) -> Option<i64> {
    let number: f64 = match value {
        Value::Number(number) => number.as_f64()?,
        Value::String(digits) => digits.trim().parse().ok()?,
        _ => return None,
    };
    (number.fract() == 0.0).then_some(number as i64)
}

pub fn text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(if flag { "True" } else { "False" }.into()),
        _ => None,
    }
}

/// Looks up an environment variable.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn path(typed: &str, variables: Variables) -> String {
    let path = shellexpand::env_with_context_no_errors(typed, variables);
    let Some(rest) = path.strip_prefix('~') else { return path.into_owned() };
    let (user, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let home = if user.is_empty() { variables("HOME") } else { home_of(user) };
    home.map_or_else(|| path.to_string(), |home| home + below)
}

/// A static binary cannot load the name service's libraries, so this reads the file.
fn home_of(user: &str) -> Option<String> {
    let accounts = fs::read_to_string("/etc/passwd").ok()?;
    let account = accounts.lines().find(|line| line.split(':').next() == Some(user))?;
    account.split(':').nth(5).map(String::from)
}

pub fn list(value: Value) -> Option<Vec<Value>> {
    match value {
        Value::Array(items) => Some(items),
        Value::String(text) => Some(split_at_commas(&text)),
        Value::Number(_) | Value::Bool(_) => Some(vec![value]),
        _ => None,
    }
}

/// A comma in a quoted key, as in `a["x,y"]`, separates nothing.
fn split_at_commas(text: &str) -> Vec<Value> {
    let (mut in_key, mut escaped, mut previous) = (false, false, ' ');
    let is_separator = |c: char| {
        if c == '"' && !escaped {
            in_key = !in_key && previous == '[';
        }
        escaped = c == '\\' && !escaped;
        previous = c;
        c == ',' && !in_key
    };
    text.split(is_separator).map(Value::from).collect()
}

pub fn dictionary(value: Value) -> Option<Map<String, Value>> {
    match value {
        Value::Object(entries) => Some(entries),
        Value::String(text) if text.starts_with('{') => {
            serde_json::from_str(&text).ok().or_else(|| serde_json::from_str(&super::literal::to_json(&text)?).ok())
        }
        Value::String(text) if text.contains('=') => pairs(&text),
        _ => None,
    }
}

/// `a=1, b="two words"`
fn pairs(text: &str) -> Option<Map<String, Value>> {
    let mut fields = vec![String::new()];
    let mut quote = None;
    let mut chars = text.trim().chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => fields.last_mut()?.extend(chars.next()),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ',' | ' ' if quote.is_none() => fields.push(String::new()),
            _ => fields.last_mut()?.push(c),
        }
    }
    let fields = fields.iter().filter(|field| !field.is_empty());
    fields.map(|field| field.split_once('=').map(|(key, value)| (key.into(), value.into()))).collect()
}
