//! Whether a supplied plan was made with the values that the applying task has in `variables`.

use serde_json::{Map, Value};

use crate::model::hcl::Body;
use crate::model::variables::Declarations;
use crate::notice::Notice;

/// Refuses a plan with other values. Otherwise returns whether every variable could be compared.
/// `files` are the task's variable files in order, each `None` if it could not be read, and `planned` the plan's values.
pub fn judge(
    given: &Map<String, Value>,
    files: &[Option<Body>],
    planned: Option<&Map<String, Value>>,
    declarations: &Declarations,
) -> Result<bool, Notice> {
    let effective = |name: &str, typed: &Value| {
        for file in files.iter().rev() {
            if let Some(attribute) = file.as_ref()?.attribute(name) {
                return attribute.value.clone();
            }
        }
        declarations.interpret(name, typed)
    };
    let (mut differing, mut is_complete) = (Vec::new(), true);
    // A plan never holds an ephemeral value; the apply is given it anew.
    for (name, typed) in given.iter().filter(|(name, _)| !declarations.is_ephemeral(name)) {
        let pair = effective(name, typed).zip(planned.and_then(|planned| planned.get(name)));
        match pair.and_then(|(own, planned)| declarations.are_equal(name, &own, planned)) {
            Some(true) => {}
            Some(false) => differing.push(name.as_str()),
            None => is_complete = false,
        }
    }
    if differing.is_empty() {
        return Ok(is_complete);
    }
    Err(Notice::plain(format!(
        "The plan in plan_file was made with other values than this task's variables: {}. Save a new one with state: \
         planned. If a value changes with every run, leave it out of the applying task",
        differing.join(", ")
    )))
}
