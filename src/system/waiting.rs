//! The lock that this process is blocked on, for another thread to report.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A lock that somebody else holds, in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    pub subject: String,
    /// Those that have left a note. Others may hold it without one.
    pub holders: Vec<String>,
}

type Describe = Box<dyn Fn() -> Wait + Send>;

static CURRENT: Mutex<Option<Describe>> = Mutex::new(None);

fn slot() -> MutexGuard<'static, Option<Describe>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The wait lasts until this is dropped.
pub(super) struct Announced;

/// `describe` is asked anew each time, because a lock passes from holder to holder while we queue for it.
pub(super) fn announce(describe: impl Fn() -> Wait + Send + 'static) -> Announced {
    *slot() = Some(Box::new(describe));
    Announced
}

impl Drop for Announced {
    fn drop(&mut self) {
        *slot() = None;
    }
}

pub fn current() -> Option<Wait> {
    slot().as_ref().map(|describe| describe())
}
