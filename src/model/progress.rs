//! What the engine says that it is doing, and the sum of that for one command.

use std::collections::HashSet;

/// Something that the engine does to a real object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Create,
    Update,
    Destroy,
    Import,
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
    /// What follows is the closing list of outputs, with their values.
    OutputsFollow,
}

/// All the events of one command. An address that is missing proves nothing: `-concise` turns these lines off.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// At least one operation began.
    pub has_started: bool,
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
        match event {
            Event::WillDestroy(address) | Event::Started(Operation::Destroy, address) => self.doomed.insert(address),
            Event::WillForget(address) => self.forgotten.insert(address),
            Event::MovedFrom(address) => self.moved_from.insert(address),
            Event::Completed(Operation::Create, address) => self.created.insert(address),
            Event::Completed(Operation::Update, address) => self.updated.insert(address),
            Event::Completed(Operation::Destroy, address) => self.destroyed.insert(address),
            Event::OutputSuppressed(address) => self.suppressed.insert(address),
            Event::Started(..) | Event::Completed(Operation::Import, _) | Event::OutputsFollow => false,
        };
    }
}

impl FromIterator<Event> for Progress {
    fn from_iter<I: IntoIterator<Item = Event>>(events: I) -> Self {
        let mut progress = Self::default();
        events.into_iter().for_each(|event| progress.note(event));
        progress
    }
}
