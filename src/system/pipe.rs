//! A named pipe from which a process of another user can fetch lines. Writing to it never blocks.
//!
//! Under `become` the reader is the login user, with whom we may share no group. So the pipe is open to anybody who
//! knows its name, and its folder cannot be listed: knowing the name is the permission.

use std::ffi::CString;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::scratch;

/// The one folder that both users find, whatever their `TMPDIR` and their home.
const PARENT: &str = "/tmp";
/// POSIX promises that a write of up to 512 bytes goes into a pipe whole or not at all.
const LONGEST_LINE: usize = 500;

/// A pipe and its folder, which are removed when this is dropped.
pub struct Pipe {
    // Declared first, so that the name is gone before a reader sees the end of the pipe.
    _folder: Folder,
    /// Also keeps lines in the pipe between two visits of the reader.
    reading_end: File,
    writing_end: File,
}

/// Named and locked like a scratch folder, so that it is swept like one if we are killed.
struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Pipe {
    /// The reader has drawn both names at random. Only the pipe's has to stay between us.
    pub fn create([folder_name, pipe_name]: [u128; 2]) -> io::Result<Self> {
        let folder = Folder::create(Path::new(PARENT).join(format!("{}{folder_name:032x}", scratch::PREFIX)))?;
        let path = folder.path.join(format!("{pipe_name:032x}"));
        let c_path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the pointer is to a string that ends in NUL and outlives the call.
        if unsafe { libc::mkfifo(c_path.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let open = |options: &mut OpenOptions| options.custom_flags(libc::O_NONBLOCK).open(&path);
        let (reading_end, writing_end) = (open(OpenOptions::new().read(true))?, open(OpenOptions::new().write(true))?);
        // The reader opens it for writing too, which is a shell's only way to open a pipe without waiting.
        fs::set_permissions(&path, Permissions::from_mode(0o666))?;
        fs::set_permissions(&folder.path, Permissions::from_mode(0o711))?;
        Ok(Self { _folder: folder, reading_end, writing_end })
    }

    /// Sends one line of printable text. It is lost if the pipe is full, which means that nobody is reading.
    pub fn send(&self, line: &str) {
        let mut line = line.replace(char::is_control, " ");
        line.truncate(line.floor_char_boundary(LONGEST_LINE));
        let _ = (&self.writing_end).write((line + "\n").as_bytes());
    }

    /// Takes back the lines that nobody has fetched.
    pub fn take_unread(&self) -> Vec<String> {
        let mut unread = Vec::new();
        // This ends with an error once the pipe is empty, and keeps what it has read.
        let _ = (&self.reading_end).read_to_end(&mut unread);
        String::from_utf8_lossy(&unread).lines().map(String::from).collect()
    }
}

/// Removes the pipes of this user's tasks that were killed.
pub fn sweep() {
    scratch::sweep(Path::new(PARENT));
}

impl Folder {
    fn create(path: PathBuf) -> io::Result<Self> {
        loop {
            DirBuilder::new().mode(0o700).create(&path)?;
            if let Some(lock) = scratch::lock_new_folder(&path)? {
                return Ok(Self { _lock: lock, path });
            }
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, RandomState};

    use super::*;

    #[test]
    fn a_pipe_that_nobody_reads_keeps_whole_lines_and_never_blocks() {
        let names = [RandomState::new().hash_one(0).into(), 1];
        let pipe = Pipe::create(names).unwrap();
        let folder = pipe._folder.path.clone();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o711);
        assert!(Pipe::create(names).is_err(), "a folder that exists is somebody else's");
        pipe.send("a\n\x1b[2Jb");
        (0..10_000).for_each(|_| pipe.send(&"\u{20ac}".repeat(400)));
        let unread = pipe.take_unread();
        assert_eq!(unread[0], "a  [2Jb");
        assert!((2..10_000).contains(&unread.len()) && unread[1..].iter().all(|line| *line == "\u{20ac}".repeat(166)));
        drop(pipe);
        assert!(!folder.exists());
    }
}
