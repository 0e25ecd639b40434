//! The plan file, a zip archive. Reading it spares a process where its content is certain; actions never come from here.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result};
use prost::Message;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::backend::Backend;
use super::scope::Scope;
use super::snapshot::Snapshot;
use super::state_id::Mark;
use crate::files;

const MARK_MEMBER: &str = "ansible-terraform.json";

/// An open plan file. Each answer is `None` if the file does not tell, and then the engine has to be asked.
pub struct Archive(ZipArchive<BufReader<File>>);

#[derive(Message)]
struct PlanMember {
    #[prost(message, tag = "13")]
    backend: Option<BackendField>,
}

/// Read apart from the backend, since only OpenTofu has the second field, and Terraform may yet use its number.
#[derive(Message)]
struct BoundsInPlanMember {
    #[prost(string, repeated, tag = "5")]
    targets: Vec<String>,
    #[prost(string, repeated, tag = "6")]
    excludes: Vec<String>,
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
        ZipArchive::new(BufReader::new(File::open(plan).ok()?)).ok().map(Self)
    }

    /// The size of all members, unpacked. That of an encrypted plan is a generous guess from the size of its file.
    pub fn content_size(plan: &Path) -> Option<u64> {
        match Self::open(plan) {
            Some(Self(mut zip)) => (0..zip.len()).map(|index| Some(zip.by_index_raw(index).ok()?.size())).sum(),
            None => Some(plan.metadata().ok()?.len() * 50),
        }
    }

    fn member(&mut self, name: &str) -> Option<impl Read> {
        self.0.by_name(name).ok()
    }

    /// The state as it was stored when the plan was made. Engines before 0.15 do not include it.
    pub fn stored_state(&mut self) -> Option<Snapshot> {
        Snapshot::parse(self.member("tfstate-prev")?).ok()
    }

    /// The state after the plan's refresh, stamped with the lineage and serial that it must be applied to.
    pub fn refreshed_state(&mut self) -> Option<Snapshot> {
        Snapshot::parse(self.member("tfstate")?).ok()
    }

    /// `None` if we did not save the plan, or did so before plans were marked.
    pub fn mark(&mut self) -> Result<Option<Mark>> {
        let Some(member) = self.member(MARK_MEMBER) else { return Ok(None) };
        let mark = files::read_json(member).ok().filter(|mark: &Mark| mark.format == Mark::FORMAT);
        mark.map(Some).context("the plan's mark is damaged, or comes from a newer release of this module")
    }

    /// Adds a member to the archive, which the engines ignore.
    pub fn add_mark(plan: &Path, mark: &Mark) -> Result<()> {
        let mut archive = ZipWriter::new_append(File::options().read(true).write(true).open(plan)?)?;
        archive.start_file(MARK_MEMBER, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        serde_json::to_writer(&mut archive, mark)?;
        archive.finish()?;
        Ok(())
    }

    fn plan_member<T: Message + Default>(&mut self) -> Option<T> {
        let mut bytes = Vec::new();
        self.member("tfplan")?.read_to_end(&mut bytes).ok()?;
        T::decode(bytes.as_slice()).ok()
    }

    /// The targets and excludes that the plan was made with.
    pub fn bounds(&mut self) -> Option<Scope> {
        let BoundsInPlanMember { targets, excludes } = self.plan_member()?;
        Some(Scope { targets, excludes, ..Scope::default() })
    }

    /// The backend and workspace that applying the plan writes to.
    pub fn destination(&mut self) -> Option<(Backend, String)> {
        let field = self.plan_member::<PlanMember>()?.backend?;
        let settings = rmp_serde::from_slice(&field.settings?.msgpack).ok()?;
        Some((Backend { kind: field.kind, settings }, field.workspace))
    }
}
