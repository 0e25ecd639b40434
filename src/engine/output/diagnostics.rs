//! Errors and warnings, read from the engine's text. They inform the report and never authorise an apply.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::events;
use super::terminal::plain_line;
use crate::files;

/// The line that ends a section of the output before Terraform 0.15. Later engines draw it with `─`.
const OLD_RULE: &str = "------------------------------------------------------------------------";

/// One error or warning. It serialises as an entry of the result's `diagnostics`.
#[derive(Default, Serialize)]
pub struct Diagnostic {
    pub severity: &'static str,
    pub summary: String,
    pub detail: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The resource that it is about.
    #[serde(skip)]
    pub address: Option<String>,
    /// After [`merged`], all the resources that have this same diagnostic.
    pub addresses: Vec<String>,
}

/// Where in a diagnostic we are: it has a summary, then perhaps a source excerpt, then its detail.
#[derive(PartialEq)]
enum Part {
    Summary,
    Excerpt,
    Detail,
    Outside,
}

pub fn parse(text: &str) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    let mut part = Part::Outside;
    for line in text.lines().map(|line| plain_line(line.as_bytes())) {
        let opening = [("error", "Error: "), ("warning", "Warning: ")]
            .into_iter()
            .find_map(|(severity, prefix)| Some((severity, line.strip_prefix(prefix)?)));
        if let Some((severity, summary)) = opening {
            found.push(Diagnostic { severity, summary: summary.into(), ..Diagnostic::default() });
            part = Part::Summary;
            continue;
        }
        let Some(current) = found.last_mut() else { continue };
        match part {
            _ if line.starts_with(['╵', '╷', '─']) || line == OLD_RULE || line.contains(" ERROR  error occurred:") => {
                part = Part::Outside
            }
            _ if current.severity == "warning" && events::is_event(&line) => part = Part::Outside,
            Part::Summary if line.is_empty() => part = Part::Excerpt,
            Part::Summary => current.summary += &format!("\n{line}"),
            Part::Excerpt if line.is_empty() || line.starts_with(' ') || has_line_number(&line) => {
                if let Some(address) = line.strip_prefix("  with ").and_then(|rest| rest.strip_suffix(',')) {
                    current.address = Some(address.into());
                }
                if let (None, Some((file, number))) = (&current.file, location(&line)) {
                    (current.file, current.line) = (Some(file.into()), Some(number));
                }
            }
            Part::Excerpt | Part::Detail => {
                current.detail += &format!("{line}\n");
                part = Part::Detail;
            }
            Part::Outside => {}
        }
    }
    found.iter_mut().for_each(|diagnostic| diagnostic.detail.truncate(diagnostic.detail.trim_end().len()));
    found
}

/// One entry for diagnostics that differ only in their resource, as those of twenty instances of one block do.
pub fn merged(found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut distinct: Vec<Diagnostic> = Vec::new();
    let mut positions = HashMap::new();
    for diagnostic in found {
        let address = diagnostic.address.clone();
        let essence = (
            diagnostic.severity,
            diagnostic.summary.clone(),
            diagnostic.detail.clone(),
            diagnostic.file.clone(),
            diagnostic.line,
        );
        let position = *positions.entry(essence).or_insert_with(|| {
            distinct.push(diagnostic);
            distinct.len() - 1
        });
        distinct[position].addresses.extend(address);
    }
    distinct
}

/// Error text for a message. Of the errors that one place in the source gives for several resources, only the first
/// is quoted. Their details may differ, so the whole text stays in `stderr`.
pub fn condensed(text: &str) -> String {
    let starts =
        text.split_inclusive('\n').scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    let starts: Vec<usize> =
        starts.filter(|(_, line)| plain_line(line.as_bytes()).starts_with("Error: ")).map(|(start, _)| start).collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let mut kept: Vec<(&str, Diagnostic)> = Vec::new();
    for (start, end) in starts.iter().copied().zip(ends) {
        let Some(error) = parse(&text[start..end]).into_iter().next() else { continue };
        let is_alike = |first: &Diagnostic| {
            first.file.is_some()
                && (&first.summary, &first.file, first.line) == (&error.summary, &error.file, error.line)
        };
        match (kept.iter_mut().find(|(_, first)| is_alike(first)), &error.address) {
            (Some((_, first)), Some(address)) => first.addresses.push(address.clone()),
            _ => kept.push((&text[start..end], error)),
        }
    }
    let quoted = kept.iter().map(|(quoted, error)| match error.addresses.as_slice() {
        [] => quoted.to_string(),
        others => format!(
            "{}\n\nThe same place fails for {} more; see stderr: {}\n\n",
            quoted.trim_end(),
            others.len(),
            others.join(", ")
        ),
    });
    text[..starts.first().copied().unwrap_or(text.len())].to_string() + &quoted.collect::<String>()
}

/// Error text in which no provider or provisioner has a word. Each of their errors keeps only its resource and its place
/// in the source, with `mask` for a summary. The engine's own errors about the state stay, since they say what to mend.
pub fn without_quotes(text: &str, mask: &str) -> String {
    const ABOUT_STATE: [&str; 3] =
        ["Failed to persist state", "Failed to save state", "Error releasing the state lock"];
    let rewrite = |error: Diagnostic| {
        if error.file.is_none() && ABOUT_STATE.iter().any(|opening| error.summary.starts_with(opening)) {
            return format!("Error: {}\n\n{}\n\n", error.summary, error.detail);
        }
        let resource = error.address.map(|address| format!("  with {address},\n")).unwrap_or_default();
        let place = error.file.zip(error.line).map(|(file, line)| format!("  on {file} line {line}:\n"));
        format!("Error: {mask}\n\n{resource}{}\n", place.unwrap_or_default())
    };
    let errors: String = parse(text).into_iter().filter(|found| found.severity == "error").map(rewrite).collect();
    // Other text, such as that of a crash, is not passed off as silence.
    if errors.is_empty() && !text.trim().is_empty() { format!("{mask}\n") } else { errors }
}

/// From line 1000 on, an excerpt is no longer indented.
fn has_line_number(line: &str) -> bool {
    line.split_once(':').is_some_and(|(number, _)| number.parse::<u64>().is_ok())
}

/// `  on main.tf line 3, in resource "a" "b":`
fn location(line: &str) -> Option<(&str, u64)> {
    let place = line.strip_prefix("  on ")?;
    place.match_indices(" line ").find_map(|(index, separator)| {
        let number = place[index + separator.len()..].split([',', ':']).next()?.parse().ok()?;
        Some((&place[..index], number))
    })
}

/// Whether this standard error holds an error. Where other programs print to it too, a line counts only if it is set
/// off as the engine's errors are.
pub fn has_error(stderr: &Path, is_shared: bool) -> io::Result<bool> {
    let (mut found, mut is_set_off) = (false, false);
    files::for_each_line(stderr, |line| {
        let line = plain_line(line);
        found |= line.starts_with("Error: ") && (is_set_off || !is_shared);
        // Errors in the CLI configuration come first and are not fatal. This line ends them.
        found &= !line.starts_with("As a result of the above problems");
        is_set_off = line.is_empty() || line.starts_with('╷');
    })?;
    Ok(found)
}

/// Whether the standard output of a command with `-json` holds an error. The level alone does not tell, because
/// `TF_LOG=JSON` writes records of the same level.
pub fn has_error_record(stdout: &Path) -> io::Result<bool> {
    let mut found = false;
    files::for_each_line(stdout, |line| {
        found |=
            line.starts_with(br#"{"@level":"error""#) && String::from_utf8_lossy(line).contains(r#""diagnostic":{"#);
    })?;
    Ok(found)
}
