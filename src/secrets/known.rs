//! The secrets of one task, and the masking of text.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use serde_json::Value;

use super::ledger::{Ground, Ledger};
use super::search::Search;
use crate::model::credentials::is_credential;
use crate::model::plan::Plan;
use crate::model::snapshot::Snapshot;
use crate::model::state::{Outputs, State};
use crate::model::{address, hcl, public};

pub const MASK: &str = "********";

type Public = LazyCell<HashSet<String>, Box<dyn FnOnce() -> HashSet<String>>>;

/// What a task has learnt to be secret so far. The order in which it learns things makes no difference.
pub struct Secrets {
    ledger: Ledger,
    /// The strings that are evidently public. Finding them means reading every module, so that waits until needed.
    public: Public,
    /// The names in addresses, such as `aws_instance.web`. They are never masked: a starred name would be of no use
    /// to the reader, and would tell anybody who knows the configuration what the secret is.
    names: HashSet<String>,
    search: OnceCell<Search>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self {
            ledger: Ledger::default(),
            public: LazyCell::new(Box::new(HashSet::new)),
            names: HashSet::new(),
            search: OnceCell::new(),
        }
    }
}

impl Secrets {
    fn learn<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>, note: impl Fn(&mut Ledger, &Value) -> bool) {
        if values.into_iter().fold(false, |is_new, value| is_new | note(&mut self.ledger, value)) {
            self.search.take();
        }
    }

    /// Values that a state or a plan marks as sensitive.
    pub fn learn_marked<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        self.learn(values, |ledger, value| ledger.note(value, Ground::Marked));
    }

    /// The values of sensitive variables.
    pub fn learn_variables<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        self.learn(values, |ledger, value| ledger.note(value, Ground::Certain));
    }

    /// Values of which every part is secret. Only a key file, which names its secret fields, is spared the others,
    /// such as the ID of a project.
    pub fn learn_credentials<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        self.learn(values, |ledger, value| {
            let fields = value.as_str().and_then(hcl::collection_in);
            let fields = fields.as_ref().and_then(Value::as_object).into_iter().flatten();
            let named: Vec<&Value> = fields.filter(|(name, _)| is_credential(name)).map(|(_, field)| field).collect();
            let secret = if named.is_empty() { vec![value] } else { named };
            secret.into_iter().fold(false, |is_new, part| is_new | ledger.note_wholly(part))
        });
    }

    pub fn learn_state(&mut self, snapshot: &Snapshot) {
        self.learn_marked(snapshot.secrets());
        self.learn_credential_outputs(snapshot.outputs());
        self.learn_names(snapshot.state().into_iter().flat_map(State::addresses));
    }

    pub fn learn_plan(&mut self, plan: &Plan) {
        self.learn_marked(&plan.secrets);
        self.learn_credential_outputs(&plan.planned_outputs(&Outputs::new()));
        self.learn_variables(plan.sensitive_variables.iter().filter_map(|name| plan.variables.get(name)));
        self.learn_names(plan.addresses());
        // A supplied plan comes without the task that gave it these.
        if plan.origin.is_supplied {
            let plain = plan.variables.iter().filter(|(name, _)| !plan.sensitive_variables.contains(name));
            let strings: Vec<String> = plain.flat_map(|(name, value)| public::strings_in(name, value)).collect();
            self.learn_public(move || strings);
        }
    }

    /// An output's name is a key like any other. One such as `db_credentials` may hold a region too, and is judged by
    /// its own keys.
    fn learn_credential_outputs(&mut self, outputs: &Outputs) {
        let named = outputs.iter().filter(|(name, output)| is_credential(name) && output["sensitive"] == true);
        self.learn(named.map(|(_, output)| &output["value"]), |ledger, value| ledger.note(value, Ground::Certain));
    }

    pub fn learn_public(&mut self, find: impl FnOnce() -> Vec<String> + 'static) {
        let earlier = std::mem::replace(&mut self.public, LazyCell::new(Box::new(HashSet::new)));
        self.public = LazyCell::new(Box::new(move || earlier.iter().cloned().chain(find()).collect()));
        self.search.take();
    }

    fn learn_names<'a>(&mut self, addresses: impl Iterator<Item = &'a str>) {
        for segment in addresses.flat_map(|address| address::split(address).0) {
            let name = segment.name.strip_prefix("data.").unwrap_or(segment.name);
            if !self.names.contains(name) {
                self.names.insert(name.into());
            }
        }
    }

    fn search(&self) -> &Search {
        self.search.get_or_init(|| {
            let public = || &*self.public;
            let [values, keys] = self.ledger.secrets(&public);
            Search::new(values, keys)
        })
    }

    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = self.search().find(text);
        found.retain(|place| !self.is_in_name(text, place));
        found
    }

    fn is_in_name(&self, text: &[u8], place: &Range<usize>) -> bool {
        const LONGEST_NAME: usize = 256;
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte) || !byte.is_ascii();
        let word_start = |end: usize| end - text[..end].iter().rev().take(LONGEST_NAME).take_while(is_in_word).count();
        let word_end = |start: usize| start + text[start..].iter().take(LONGEST_NAME).take_while(is_in_word).count();
        let (start, end) = (word_start(place.start), word_end(place.end));
        let with_type = text[..start].ends_with(b".").then(|| word_start(start - 1)..end);
        let with_name = text[end..].starts_with(b".").then(|| start..word_end(end + 1));
        let mut candidates = with_type.into_iter().chain(with_name);
        candidates.any(|name| str::from_utf8(&text[name]).is_ok_and(|name| self.names.contains(name)))
    }

    pub fn mask(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_part(text.as_bytes(), 0..text.len())).into()
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.find(text.as_bytes()).is_empty()
    }

    /// A part of a file, read with enough around it to see a secret that straddles either end.
    pub fn mask_file_part(&self, file: &File, part: Range<u64>) -> io::Result<Vec<u8>> {
        let margin = 4 * self.search().longest() as u64 + 256;
        let start = part.start.saturating_sub(margin);
        let mut window = vec![0; ((part.end + margin).min(file.metadata()?.len()) - start) as usize];
        file.read_exact_at(&mut window, start)?;
        Ok(self.mask_part(&window, (part.start - start) as usize..(part.end - start) as usize))
    }

    fn mask_part(&self, text: &[u8], part: Range<usize>) -> Vec<u8> {
        let mut masked = Vec::with_capacity(part.len());
        let mut copied = part.start;
        for secret in self.find(text).into_iter().filter(|secret| secret.end > part.start && secret.start < part.end) {
            masked.extend_from_slice(&text[copied..secret.start.max(copied)]);
            masked.extend_from_slice(MASK.as_bytes());
            copied = secret.end.min(part.end);
        }
        masked.extend_from_slice(&text[copied..part.end]);
        masked
    }
}
