//! Flags that reach the engine past the task: through `TF_CLI_ARGS`, or Terragrunt's `extra_arguments`.
//! They are given for one subcommand, and we may run another than their author had in mind.

/// The flags that choose what an operation covers, or with which values.
const SHAPING: [&str; 5] = ["target", "exclude", "state", "var", "var-file"];

/// The words that are added to one subcommand.
#[derive(Default)]
pub struct UserFlags(pub Vec<String>);

impl UserFlags {
    /// Whether `text` is anywhere in them, even inside a value. For questions to which a wrong yes is the safe answer.
    pub fn mention(&self, text: &str) -> bool {
        self.0.iter().any(|word| word.contains(text))
    }

    /// The values of a flag, however it is spelt: `-name=value`, `-name value` or `--name=value`.
    pub fn values(&self, flag: &str) -> Vec<String> {
        let (mut words, mut values) = (self.0.iter(), Vec::new());
        while let Some(word) = words.next() {
            match word.strip_prefix('-').and_then(|name| name.trim_start_matches('-').strip_prefix(flag)) {
                Some("") => values.extend(words.next().cloned()),
                rest => values.extend(rest.and_then(|rest| rest.strip_prefix('=')).map(String::from)),
            }
        }
        values
    }

    /// Whether these set a variable that `other` does not.
    pub fn has_variables_beyond(&self, other: &Self) -> bool {
        ["var", "var-file"].iter().any(|flag| self.values(flag).iter().any(|given| !other.values(flag).contains(given)))
    }

    /// The first flag by which these would shape an operation otherwise than `other`.
    pub fn shapes_otherwise_than(&self, other: &Self) -> Option<&'static str> {
        SHAPING.into_iter().find(|flag| self.values(flag) != other.values(flag))
    }
}
