//! Reads a local state that the engine may be writing. It empties the file before each write, and during an apply
//! the file is empty most of the time. Waiting for the state lock is no way out: provisioners read their own state.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use rustix::process::{FlockType, fcntl_getlk};

use super::transcript::Transcript;
use crate::files;
use crate::model::backend::backup_of;
use crate::notice::Notice;

/// A file that has been empty for longer than this is not in the middle of a write, as a rule.
const USUAL_WRITE: Duration = Duration::from_secs(2);
const LONGEST_WRITE: Duration = Duration::from_secs(30);

/// One whole version of the file: the old state or the new. Empty if there is no state.
pub fn read(path: &Path, transcript: &mut Transcript) -> Result<Vec<u8>> {
    // Before the first apply a link may lead nowhere, but not into a folder that is missing, as an unmounted one is.
    if let Ok(target) = fs::read_link(path).map(|target| path.with_file_name(target)) {
        ensure!(
            target.parent().is_some_and(Path::exists),
            "{} is a link to {}, whose folder is missing",
            path.display(),
            target.display()
        );
    }
    let (started, backup) = (Instant::now(), backup_of(path));
    let stamp = || fs::metadata(path).and_then(|found| Ok((found.len(), found.modified()?))).ok();
    loop {
        ensure!(started.elapsed() < 2 * LONGEST_WRITE, "{} is being written, and was never whole", path.display());
        let before = stamp();
        let Some(content) = files::read_if_present(path)? else { return Ok(Vec::new()) };
        let Some((length, written)) = stamp().filter(|after| Some(*after) == before) else { continue };
        if length == content.len() as u64 && is_complete(&content) {
            return Ok(content);
        }
        // Without a backup, the engine is writing the first state. Until it has, "no state" is a true answer, so that
        // is not worth the long wait.
        let is_being_replaced = is_locked(path) && backup.exists();
        let age = written.elapsed().unwrap_or_else(|_| started.elapsed());
        if age > if is_being_replaced { LONGEST_WRITE } else { USUAL_WRITE } {
            let Some(older) = files::read_if_present(&backup)?.filter(|_| content.is_empty()) else {
                return Ok(content);
            };
            let headline = "The state file is empty, as after the engine was killed, so its backup was read";
            transcript.warn(Notice::listing(headline, [files::text(&backup)]));
            return Ok(older);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// Terraform indents a state, so only its last line is a lone brace. OpenTofu writes one line, which has to be parsed.
pub fn is_complete(content: &[u8]) -> bool {
    let text = content.trim_ascii_end();
    text.ends_with(b"\n}") || text.ends_with(b"}") && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

/// Whether a living engine holds the lock on a local state. Its `.lock.info` file cannot tell: that outlasts a kill.
pub fn is_locked(state: &Path) -> bool {
    let holder = |file| fcntl_getlk(file, &FlockType::WriteLock.into());
    fs::File::open(state).is_ok_and(|file| holder(file).is_ok_and(|lock| lock.is_some()))
}
