//! Why a command failed, as far as its error text says.

use std::path::Path;

use super::terminal::{plain_line, unwrapped};
use crate::files;
use crate::model::address;
use crate::system::scratch;

/// The reason for a failure. It may choose a hint or a retry, and never authorises an apply.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    DependencyCycle,
    /// The configuration uses syntax that came with Terraform 0.13.
    NeedsProviderSources,
    /// The state names a provider as Terraform 0.12 did.
    LegacyProviderAddress,
    /// Init found other backend settings than it had recorded.
    BackendChanged,
    /// Init cannot keep to the provider versions in the dependency lock file.
    NeedsUpgrade,
    ProviderUnavailable,
    /// The backend does not have the workspace that the command ran under.
    WorkspaceMissing,
    /// A hosted backend has no workspace at all for the block's tags or prefix.
    NoWorkspaces,
    /// The token may not read a remote plan as JSON.
    PlanJsonDenied,
    /// The saved remote run found nothing to do, so there is nothing to apply.
    RunIsEmpty,
    /// Remote execution cannot do what was asked.
    Unsupported(Unsupported),
    /// The block and the settings together do not make a whole backend.
    IncompleteBackend,
    /// `moved` blocks start from these addresses, which the configuration still declares.
    MovedButConfigured(Vec<String>),
    NeedsInit,
    StateLocked,
    /// Init was given backend settings of these names, which the backend does not have.
    UnknownSettings(Vec<String>),
    /// The backend did not take the new state, which is now in `errored.tfstate` or only in the engine's output.
    StateNotSaved,
    MissingVariable,
    /// The backend has no state for this workspace.
    NoState,
    /// Variables were given to the apply of a saved plan, which has its own.
    VariablesAtApply,
    /// The engine could not find a file in our scratch folder.
    ScratchUnseen,
    Crashed,
    /// It printed no error at all.
    Unstated,
    Other,
}

/// What remote execution refuses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unsupported {
    /// The `remote` backend, and `cloud` before Terraform 1.6, can neither save a plan nor send variables.
    SavedPlans,
    Parallelism,
    /// The workspace takes its runs from a repository.
    VersionControlled,
}

const ASKS_FOR_INIT: &[&str] = &[
    "terraform init",
    "tofu init",
    "nitialization required",
    "Required plugins are not installed",
    "Inconsistent dependency lock file",
    "Module not installed",
    "Missing required provider",
    "Failed to load plugin schemas",
    "Could not load plugin",
    "Could not satisfy plugin requirements",
];

/// Terraform takes a variable that the plan was not given for undeclared. Terragrunt drops `-var` before a saved
/// plan, but not a value that follows it as a word of its own.
const MISPLACED_VARIABLE: &[&str] = &["Error: Value for undeclared variable", "Error: Too many command line arguments"];

impl Cause {
    /// Classifies the standard error of the subcommand `verb`. One that cannot be read has no known cause.
    pub fn read(verb: &str, stderr: &Path) -> Self {
        const ENOUGH: usize = 1 << 20;
        // `TF_LOG` or a state dump can come between the errors, so both ends are kept.
        let (mut text, mut tail) = (String::new(), String::new());
        let read = files::for_each_line(stderr, |line| {
            if tail.len() > 2 * ENOUGH {
                tail.drain(..tail.ceil_char_boundary(ENOUGH));
            }
            let kept = if text.len() < ENOUGH { &mut text } else { &mut tail };
            kept.extend([plain_line(line).as_str(), "\n"]);
        });
        read.map_or(Self::Other, |()| Self::of(verb, &(text + &tail)))
    }

    /// The order matters: many errors end with the advice to run init, whatever their cause.
    fn of(verb: &str, stderr: &str) -> Self {
        let words = unwrapped(stderr);
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let init_says = |phrases: &[&str]| verb == "init" && says(phrases);
        // An error about one resource quotes a provider or a provisioner, which can say anything.
        let is_about_resource = says(&["provisioner error", "Error running command"])
            || stderr.lines().any(|line| line.starts_with("  with "));
        if says(&["state push errored.tfstate"]) {
            Self::StateNotSaved
        } else if is_about_resource {
            Self::Other
        } else if says(&["Error: Cycle:"]) {
            Self::DependencyCycle
        } else if verb == "init"
            && let rejected = rejected_names(&words)
            && !rejected.is_empty()
        {
            Self::UnknownSettings(rejected)
        } else if says(&["Reserved argument name in module block", "Provider source not supported"]) {
            Self::NeedsProviderSources
        } else if says(&["legacy provider address", "provider -/", "registry.terraform.io/-/"]) {
            Self::LegacyProviderAddress
        } else if init_says(&["Currently selected workspace", "Failed to select workspace"])
            || names_missing_workspace(&words)
        {
            Self::WorkspaceMissing
        } else if says(&["No existing workspaces."]) {
            Self::NoWorkspaces
        } else if says(&["couldn't read unredacted JSON plan data"]) {
            Self::PlanJsonDenied
        } else if says(&["Saved plan has no changes"]) {
            Self::RunIsEmpty
        } else if says(&[
            "Saving a generated plan is currently not supported",
            "Run variables are currently not supported",
        ]) {
            Self::Unsupported(Unsupported::SavedPlans)
        } else if says(&["Custom parallelism values are currently not supported"]) {
            Self::Unsupported(Unsupported::Parallelism)
        } else if says(&["not allowed for workspaces with a VCS connection"]) {
            Self::Unsupported(Unsupported::VersionControlled)
        } else if init_says(&[
            "Missing Required Value",
            "Missing required argument",
            "Error asking for input to configure backend",
            "address argument is required",
            "required field is not set",
        ]) {
            Self::IncompleteBackend
        } else if init_says(&["Backend configuration changed", "state migration"]) {
            Self::BackendChanged
        } else if init_says(&["must use terraform init -upgrade", "must use tofu init -upgrade"]) {
            Self::NeedsUpgrade
        } else if init_says(&[
            "Failed to query available provider",
            "Failed to install provider",
            "Incompatible provider",
        ]) {
            Self::ProviderUnavailable
        } else if says(&["Moved object still exists"]) {
            let sources = words.split("declares a move from ").skip(1);
            Self::MovedButConfigured(sources.map(|rest| address::leading(rest).into()).collect())
        } else if says(ASKS_FOR_INIT) {
            Self::NeedsInit
        } else if says(&["No value for required variable"]) {
            Self::MissingVariable
        } else if says(&["Error acquiring the state lock", "Error locking state"])
            && !says(&["Unsupported state file format"])
        {
            Self::StateLocked
        } else if says(&["No state file was found!", "state version outputs: resource not found"])
            || says(&["pq: relation", "ERROR: relation"]) && says(&["does not exist"])
        {
            Self::NoState
        } else if says(&[
            "variables when applying a saved plan",
            "variable when applying a saved plan",
            "Mismatch between input and plan variable",
        ]) || verb == "apply" && says(MISPLACED_VARIABLE)
        {
            Self::VariablesAtApply
        } else if says(&[scratch::PREFIX])
            && says(&["does not exist", "no such file or directory", "could not be read"])
        {
            Self::ScratchUnseen
        } else if says(&["panic: ", "fatal error: ", " CRASH !"]) {
            Self::Crashed
        } else if says(&["Error"]) {
            Self::Other
        } else {
            Self::Unstated
        }
    }

    /// Whether the command may succeed after an init.
    pub fn asks_for_init(&self) -> bool {
        matches!(self, Self::NeedsInit | Self::LegacyProviderAddress)
    }

    /// Whether init failed over a provider, as it does when the state names one that no longer exists.
    pub fn is_about_provider(&self) -> bool {
        matches!(self, Self::LegacyProviderAddress | Self::NeedsUpgrade | Self::ProviderUnavailable)
    }
}

fn rejected_names(words: &str) -> Vec<String> {
    const OPENINGS: [&str; 3] =
        ["An argument named \"", "The backend configuration argument \"", "No argument or block type is named \""];
    let rests = OPENINGS.iter().flat_map(|opening| words.split(opening).skip(1));
    rests.filter_map(|rest| Some(rest.split_once('"')?.0.into())).collect()
}

/// A hosted workspace that exists without the block's tags gets almost the same words, and is not missing.
fn names_missing_workspace(words: &str) -> bool {
    let rest_after = |opening: &str| {
        words.split(opening).skip(1).map(|rest| rest.split_once(' ').map_or("", |(_, rest)| rest)).collect::<Vec<_>>()
    };
    rest_after("failed to find workspace ").iter().any(|rest| rest.starts_with("in organization"))
        || rest_after(": workspace ").iter().any(|rest| rest.starts_with("not found"))
}
