//! Turns a panic into an error, and keeps it off standard error.

use std::panic;
use std::panic::AssertUnwindSafe;
use std::sync::Mutex;

use anyhow::{Result, anyhow};

static LAST_PLACE: Mutex<String> = Mutex::new(String::new());

pub fn silence() {
    // The message is dropped: it could quote a secret.
    panic::set_hook(Box::new(|panic| {
        if let (Some(place), Ok(mut last)) = (panic.location(), LAST_PLACE.lock()) {
            *last = place.to_string();
        }
    }));
}

pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let place = LAST_PLACE.lock().map(|place| place.clone()).unwrap_or_default();
        Err(anyhow!("internal error: ansible-terraform panicked at {place}; please report this as a bug"))
    })
}
