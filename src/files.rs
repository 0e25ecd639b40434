//! Small helpers for files, JSON, digests and searching.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::{fs, io};

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Context, Result};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

/// Lines are split at this length, so that endless output without a newline cannot fill memory.
pub const LONGEST_LINE: u64 = 1 << 20;

/// Puts a file with mode 0600 in place in one step: a reader sees the old content or the new.
pub fn replace_privately(path: &Path, mut content: impl Read) -> Result<()> {
    let mut write = || -> Result<()> {
        let folder = path.parent().context("it has no parent directory")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut content, &mut file)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn for_each_line(path: &Path, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut line = Vec::new();
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        visit(&line);
        line.clear();
    }
    Ok(())
}

/// Streams JSON of any depth: type descriptions nest twice as deep as the values they describe.
pub fn read_json<T: DeserializeOwned>(mut source: impl Read) -> serde_json::Result<T> {
    // One type for every source, or the executable would hold a copy of the parser for each.
    let source: &mut dyn Read = &mut source;
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(source));
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
}

/// The same for JSON that is in memory, which is several times faster.
pub fn parse_json_text<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
}

/// Parses a part of a document. A `RawValue` is valid JSON, so this cannot fail.
pub fn parse_json(part: &RawValue) -> Value {
    parse_json_text(part.get()).unwrap_or_default()
}

/// For records that can be done without: `None` if the file is missing or holds something else.
pub fn read_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    read_json(File::open(path).ok()?).ok()
}

/// The first JSON object in a file that is a `T` and is `accepted`, and where it starts. Other text may surround it,
/// even other JSON. What lies inside another object is never taken.
pub fn find_json<T: DeserializeOwned>(path: &Path, accepted: impl Fn(&T) -> bool) -> io::Result<Option<(T, u64)>> {
    let mut file = BufReader::new(File::open(path)?);
    while file.skip_until(b'{')? > 0 {
        let start = file.stream_position()? - 1;
        file.seek(SeekFrom::Start(start))?;
        if let Some(found) = read_json(&mut file).ok().filter(&accepted) {
            return Ok(Some((found, start)));
        }
        file.seek(SeekFrom::Start(start))?;
        let length = match json_length(&mut file) {
            Ok(length) => length,
            Err(error) if error.is_eof() => break,
            Err(_) => 1,
        };
        file.seek(SeekFrom::Start(start + length))?;
    }
    Ok(None)
}

/// The length of the JSON value that `source` starts with.
pub fn json_length(source: impl BufRead) -> serde_json::Result<u64> {
    let mut values = serde_json::Deserializer::from_reader(source).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(values.byte_offset().max(1) as u64)
}

/// A hex digest of a sequence of parts, in which the borders between parts count.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The names in a folder. One that does not exist has none, but one that cannot be read is an error.
pub fn file_names(dir: &Path) -> Result<BTreeSet<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    match fs::read_dir(dir).and_then(|entries| entries.map(name).collect()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeSet::new()),
        names => names.with_context(|| format!("cannot list {}", dir.display())),
    }
}

/// `None` if the file does not exist.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        content => content.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// On a read-only file system, removing fails even where there is no such file. That is no error here.
pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound && path.exists() => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Finds many strings at once, preferring the longest of those that start first.
pub fn searcher<T: AsRef<[u8]>>(strings: impl IntoIterator<Item = T>) -> AhoCorasick {
    let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(strings);
    built.expect("only gigabytes of strings exceed the automaton's limits")
}

/// Unlike `Path::exists`, this does not take a folder that we may not enter for a missing file.
pub fn exists(path: &Path) -> Result<bool> {
    path.try_exists().with_context(|| format!("cannot look at {}", path.display()))
}
