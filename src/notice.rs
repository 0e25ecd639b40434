//! A message for the user, split so that `no_log` can hide the part that may hold values.

use std::fmt;

/// A message in two parts. Ansible shows `msg` and `warnings` even under `no_log`, so then only the headline,
/// which holds no value from the task or the engine, is sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub headline: String,
    /// Follows the headline directly, so it brings its own punctuation.
    pub detail: String,
}

impl Notice {
    pub fn new(headline: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { headline: headline.into(), detail: detail.into() }
    }

    pub fn plain(headline: impl Into<String>) -> Self {
        Self::new(headline, "")
    }

    pub fn listing<T: AsRef<str>>(headline: impl Into<String>, items: impl IntoIterator<Item = T>) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.as_ref().into()).collect();
        Self::new(headline, format!(": {}", items.join(", ")))
    }

    /// Adds a sentence to the detail.
    pub fn and(mut self, sentence: &str) -> Self {
        self.detail += &format!(". {sentence}");
        self
    }

    /// The headline for any error; one that is not a `Notice` has no part that is known to be free of values.
    pub fn of(error: &anyhow::Error) -> Self {
        error.downcast_ref::<Self>().cloned().unwrap_or_else(|| Self::new("", format!("{error:#}")))
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.headline, self.detail)
    }
}

impl std::error::Error for Notice {}
