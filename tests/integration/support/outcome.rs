use std::ops::Deref;
use std::process::Output;

use super::{Value, json};

/// A module's reply.
#[derive(Debug)]
pub struct Outcome(pub Value);

impl Deref for Outcome {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Outcome {
    #[track_caller]
    pub fn of(output: &Output) -> Self {
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "a module must keep stderr empty");
        let reply: Value = serde_json::from_slice(&output.stdout).expect("the reply is one JSON object");
        assert_eq!(output.status.success(), reply["failed"] != true);
        Self(reply)
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self["failed"] != true, "{}\n{}", self.text("msg"), self.0["steps"]);
        self
    }

    #[track_caller]
    pub fn changed(self) -> Self {
        let outcome = self.ok();
        assert_eq!(outcome["changed"], true, "{:#}", outcome.0);
        outcome
    }

    #[track_caller]
    pub fn unchanged(self) -> Self {
        let outcome = self.ok();
        assert_eq!(outcome["changed"], false, "{:#}", outcome.0);
        outcome
    }

    #[track_caller]
    pub fn failed(self, words: &str) -> Self {
        assert_eq!(self["failed"], true, "{:#}", self.0);
        self.says("msg", words)
    }

    /// Failed, with nothing changed.
    #[track_caller]
    pub fn refused(self, words: &str) -> Self {
        assert_eq!(self["changed"], false, "{:#}", self.0);
        self.failed(words)
    }

    #[track_caller]
    pub fn says(self, key: &str, words: &str) -> Self {
        assert!(!words.is_empty(), "every text contains the empty string");
        let text = self[key].as_str().map_or_else(|| self[key].to_string(), String::from);
        assert!(text.contains(words), "{key} lacks {words:?}:\n{text}");
        self
    }

    #[track_caller]
    pub fn hides(self, secret: &str) -> Self {
        assert!(!self.0.to_string().contains(secret), "{secret} is in {:#}", self.0);
        self
    }

    /// Each change as `action address`.
    #[track_caller]
    pub fn does(self, expected: &[&str]) -> Self {
        let describe =
            |change: &Value| format!("{} {}", change["action"].as_str().unwrap(), change["address"].as_str().unwrap());
        assert_eq!(self.list("changes").iter().map(describe).collect::<Vec<_>>(), expected, "{}", self.text("msg"));
        self
    }

    /// The subcommands that ran, separated by spaces.
    pub fn verbs(&self) -> String {
        let verb = |step: &Value| {
            let mut words =
                step["command"].as_str().unwrap().split(' ').skip(1).filter(|word| !["run", "--"].contains(word));
            let first = words.next().unwrap();
            if ["state", "workspace"].contains(&first) {
                format!("{first}-{}", words.next().unwrap())
            } else {
                first.into()
            }
        };
        self.list("steps").iter().map(verb).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn ran(self, verbs: &str) -> Self {
        assert_eq!(self.verbs(), verbs);
        self
    }

    pub fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn list(&self, key: &str) -> &Vec<Value> {
        self[key].as_array().unwrap_or_else(|| panic!("no {key} in {:#}", self.0))
    }

    pub fn output(&self, name: &str) -> &Value {
        &self["outputs"][name]["value"]
    }

    pub fn without_outputs(&self) -> Self {
        Self(super::with(self, json!({"outputs": null})))
    }
}
