//! Numbers as the engine prints them, so that equal numbers are equal as text.

use serde_json::Value;

use super::cursor::{Parsed, require};

/// The engine keeps 512 bits, which hold any number of this many digits.
const MOST_DIGITS: usize = 150;
/// `1e999999999` is short to write, but not in full.
const LARGEST_EXPONENT: u32 = 1000;

/// `01.50e1` as `15`. Unknown if the engine may round it.
pub fn value(written: &str) -> Parsed<Option<Value>> {
    require(written.parse::<f64>().is_ok())?;
    Ok(in_full(written).and_then(|text| text.parse().ok()).map(Value::Number))
}

fn in_full(written: &str) -> Option<String> {
    let (sign, unsigned) = written.split_at(usize::from(written.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent = exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() <= LARGEST_EXPONENT)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padding = "0".repeat(exponent.unsigned_abs() as usize);
    let digits = [&padding, whole, fraction, &padding].concat();
    if digits.trim_matches('0').len() > MOST_DIGITS {
        return None;
    }
    let (whole, fraction) = digits.split_at((padding.len() + whole.len()).checked_add_signed(exponent as isize)?);
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let point = if fraction.is_empty() { "" } else { "." };
    Some([sign, if whole.is_empty() { "0" } else { whole }, point, fraction].concat())
}

pub fn negated(value: &Value) -> Option<Value> {
    let text = value.as_number()?.as_str();
    text.strip_prefix('-').map_or_else(|| format!("-{text}"), String::from).parse().ok().map(Value::Number)
}
