//! Follows a file that another process overwrites in place, and keeps the latest whole version of it.

use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{fs, io};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

/// Keeps a thread busy with the file until [`Watch::finish`].
pub struct Watch {
    notifier: Arc<OwnedFd>,
    id: i32,
    follower: JoinHandle<Option<Version>>,
}

/// What the file once held.
pub struct Version {
    pub content: Vec<u8>,
    /// The file is known to have held this when its writer closed it, before the one time that it was opened and
    /// overwritten again. Otherwise a later version may have come and gone unseen.
    pub was_closed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Written,
    Closed,
    /// We read the file, and found it whole.
    Copied,
}

impl Watch {
    pub fn start(file: &Path, is_whole: fn(&[u8]) -> bool) -> io::Result<Self> {
        let notifier = Arc::new(inotify::init(CreateFlags::CLOEXEC)?);
        let id = inotify::add_watch(&notifier, file, WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE)?;
        let (shared, file) = (Arc::clone(&notifier), file.to_path_buf());
        Ok(Self { notifier, id, follower: thread::spawn(move || follow(&shared, &file, is_whole)) })
    }

    /// To be called once the writer has ended. `None` if the file was never seen whole.
    pub fn finish(self) -> Option<Version> {
        // This fails if the file is gone, and then the watch has ended already.
        let _ = inotify::remove_watch(&self.notifier, self.id);
        self.follower.join().ok()?
    }
}

fn follow(notifier: &OwnedFd, file: &Path, is_whole: fn(&[u8]) -> bool) -> Option<Version> {
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut notices = inotify::Reader::new(notifier, &mut buffer);
    let (mut history, mut copy) = (Vec::new(), None);
    loop {
        if notices.is_buffer_empty()
            && let Some(content) = fs::read(file).ok().filter(|content| is_whole(content))
        {
            copy = Some(content);
            history.push(Event::Copied);
        }
        history.push(match notices.next().map(|notice| notice.events()) {
            Ok(ReadFlags::MODIFY) => Event::Written,
            Ok(ReadFlags::CLOSE_WRITE) => Event::Closed,
            Err(rustix::io::Errno::INTR) => continue,
            // Any other end than that of the watch means that we have missed events.
            end => {
                let was_closed = end == Ok(ReadFlags::IGNORED) && was_copied_as_closed(history);
                return copy.map(|content| Version { content, was_closed });
            }
        });
    }
}

/// The last copy may have been taken just before the writer closed the file, or just after.
fn was_copied_as_closed(mut history: Vec<Event>) -> bool {
    use Event::{Closed, Copied, Written};
    // One version takes several writes.
    history.dedup();
    matches!(history[..], [.., Copied, Closed, Written, Closed] | [.., Closed, Copied, Written, Closed])
}

#[cfg(test)]
mod tests {
    use super::Event::{Closed, Copied, Written};
    use super::*;

    #[test]
    fn a_copy_is_the_closed_version_only_if_no_write_lies_between_them() {
        for (history, expected) in [
            (vec![Copied, Written, Written, Copied, Closed, Written, Closed], true),
            (vec![Written, Closed, Copied, Written, Written, Closed], true),
            // The writer's last version came and went before it could be read.
            (vec![Copied, Written, Closed, Written, Closed], false),
            // The writer never closed the file before it emptied it.
            (vec![Written, Copied, Written, Closed], false),
            // The first to close it was another process, and the writer went on.
            (vec![Copied, Closed, Written, Closed, Written, Closed], false),
            (vec![], false),
        ] {
            assert_eq!(was_copied_as_closed(history), expected);
        }
    }
}
