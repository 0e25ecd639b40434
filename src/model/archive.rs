//! The plan file, a zip archive. It saves a process where its content is certain; actions never come from here.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::DeflateDecoder;
use prost::Message;
use rawzip::{FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::backend::Backend;
use super::state::State;

pub struct Archive(ZipArchive<FileReader>);

#[derive(Message)]
struct PlanMember {
    #[prost(message, tag = "13")]
    backend: Option<BackendField>,
}

#[derive(Message)]
struct BackendField {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(message, tag = "2")]
    settings: Option<DynamicValue>,
    #[prost(string, tag = "3")]
    workspace: String,
}

#[derive(Message)]
struct DynamicValue {
    #[prost(bytes, tag = "1")]
    msgpack: Vec<u8>,
}

impl Archive {
    /// `None` for an encrypted plan, or one that only points to a remote run.
    pub fn open(plan: &Path) -> Option<Self> {
        ZipArchive::from_file(File::open(plan).ok()?, &mut vec![0; RECOMMENDED_BUFFER_SIZE]).ok().map(Self)
    }

    /// The engine deflates every member.
    fn member(&self, name: &str) -> Option<impl Read> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.0.entries(&mut buffer);
        loop {
            let entry = entries.next_entry().ok()??;
            if entry.file_path().as_bytes() == name.as_bytes() {
                return Some(DeflateDecoder::new(self.0.get_entry(entry.wayfinder()).ok()?.reader()));
            }
        }
    }

    /// The state as it was stored when the plan was made. Engines before 0.15 do not include it.
    pub fn stored_state(&self) -> Option<State> {
        State::parse(self.member("tfstate-prev")?).ok()
    }

    pub fn refreshed_state(&self) -> Option<State> {
        State::parse(self.member("tfstate")?).ok()
    }

    /// The backend and workspace that applying the plan writes to.
    pub fn destination(&self) -> Option<(Backend, String)> {
        let mut bytes = Vec::new();
        self.member("tfplan")?.read_to_end(&mut bytes).ok()?;
        let field = PlanMember::decode(bytes.as_slice()).ok()?.backend?;
        let settings = rmp_serde::from_slice(&field.settings?.msgpack).ok()?;
        Some((Backend { kind: field.kind, settings }, field.workspace))
    }
}
