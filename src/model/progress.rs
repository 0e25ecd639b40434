//! What the engine says that it is doing, and the sum of that for one command.

use std::collections::HashSet;

use super::remote_run::RemoteRun;
use super::status::Status;

/// Something that the engine does to a real object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Create,
    Update,
    Destroy,
    Import,
    /// Runs a provider's action.
    Invoke,
}

/// One line of the engine's output that tells something. It holds addresses, and never a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The plan destroys the object at this address.
    WillDestroy(String),
    /// The plan takes the object out of the state, and leaves it standing.
    WillForget(String),
    /// The plan knows the object at this address under a new one.
    MovedFrom(String),
    Started(Operation, String),
    Completed(Operation, String),
    /// The engine hides the output of this resource's provisioner, because that uses a secret.
    OutputSuppressed(String),
    /// What follows has values: it is the closing list of outputs, or a state that could not be saved.
    OutputsFollow,
    /// What follows is an error, which a remote run prints among its other output.
    ErrorFollows,
    /// What follows is a warning, or under `-json` any diagnostic. A provider's may quote a value.
    WarningFollows,
    /// The work is done by this run on HCP Terraform.
    RunsRemotely(RemoteRun),
    /// A provisioner printed something.
    ProvisionerOutput,
    /// A plan found nothing to do.
    NoChanges,
    /// A plan found something to do, and says where it is saved.
    PlanSaved,
    /// How far the command has got.
    Status(Status),
    /// The closing line of a command that did all of its work.
    Finished,
}

/// All the events of one command. An address that is missing proves nothing: `-concise` turns these lines off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// At least one operation began.
    pub has_started: bool,
    /// The command printed its closing line. An exit code of 0 without one proves nothing.
    pub has_finished: bool,
    says_no_changes: bool,
    says_plan_saved: bool,
    pub invoked: HashSet<String>,
    pub remote_run: Option<RemoteRun>,
    /// Objects whose destruction was announced or begun.
    pub doomed: HashSet<String>,
    pub created: HashSet<String>,
    pub updated: HashSet<String>,
    pub destroyed: HashSet<String>,
    pub forgotten: HashSet<String>,
    pub moved_from: HashSet<String>,
    pub suppressed: HashSet<String>,
}

impl Progress {
    pub fn note(&mut self, event: Event) {
        self.has_started |= matches!(event, Event::Started(..));
        self.has_finished |= event == Event::Finished;
        self.says_no_changes |= event == Event::NoChanges;
        self.says_plan_saved |= event == Event::PlanSaved;
        match event {
            Event::WillDestroy(address) | Event::Started(Operation::Destroy, address) => self.doomed.insert(address),
            Event::WillForget(address) => self.forgotten.insert(address),
            Event::MovedFrom(address) => self.moved_from.insert(address),
            Event::Completed(Operation::Create, address) => self.created.insert(address),
            Event::Completed(Operation::Update, address) => self.updated.insert(address),
            Event::Completed(Operation::Destroy, address) => self.destroyed.insert(address),
            Event::OutputSuppressed(address) => self.suppressed.insert(address),
            Event::Completed(Operation::Invoke, address) => self.invoked.insert(address),
            Event::RunsRemotely(run) => self.remote_run.replace(run).is_none(),
            _ => false,
        };
    }

    /// Whether a plan said, and only said, that there is nothing to do.
    pub fn found_nothing_to_do(&self) -> bool {
        self.says_no_changes && !self.says_plan_saved
    }
}

#[cfg(test)]
impl FromIterator<Event> for Progress {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut progress = Self::default();
        events.into_iter().for_each(|event| progress.note(event));
        progress
    }
}
