//! The plugin cache that projects share. An init unpacks a provider over the cached copy unless the project's lock
//! file vouches for that copy, and so breaks every other task that is checking or running it.
//!
//! So each task holds the cache shared while it may run a provider, and an init that may write to it either has it
//! alone or uses a cache of its own. No task ever waits for another's plan or apply.

use std::collections::BTreeSet;
use std::env::consts;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::open::Project;
use crate::files;
use crate::model::config::LOCK_FILE;
use crate::model::hcl::{Block, Body};

/// The engine ignores a cache whose folder does not exist.
fn folder(project: &Project) -> Option<PathBuf> {
    project.engine.environment.plugin_cache(&project.config.dir).filter(|dir| dir.is_dir())
}

/// Keeps inits from writing to the cache for the rest of the task.
pub fn protect(project: &mut Project) -> Result<()> {
    folder(project).map_or(Ok(()), |cache| project.locks.share_plugin_cache(&cache))
}

/// Makes it safe to run init. Returns the cache that it must use instead of the shared one, if any.
pub fn claim_for_init(project: &mut Project, upgrades: bool) -> Result<Option<PathBuf>> {
    let Some(cache) = folder(project) else { return Ok(None) };
    if project.locks.try_lock_plugin_cache(&cache) {
        return Ok(None);
    }
    project.locks.share_plugin_cache(&cache)?;
    let may_upgrade = upgrades || project.engine.environment.flags_for("init").mention("-upgrade");
    if !may_upgrade && has_everything(&cache, project) {
        return Ok(None);
    }
    let own = project.location.data_dir.join("ansible-terraform-plugin-cache");
    fs::create_dir_all(&own).with_context(|| format!("cannot create {}", own.display()))?;
    Ok(Some(own))
}

/// Whether the lock file names every provider of the configuration, and vouches for the cached copy of each.
fn has_everything(cache: &Path, project: &Project) -> bool {
    let Some(lock_file) = Body::read_config(&project.config.dir.join(LOCK_FILE)) else { return false };
    let locked: BTreeSet<&str> = lock_file.blocks.iter().filter_map(|block| block.name().rsplit('/').next()).collect();
    let tree = project.config.tree(Some(&project.location.data_dir));
    tree.iter().all(|call| {
        call.module.is_wholly_read() && call.module.provider_types().iter().all(|name| locked.contains(name.as_str()))
    }) && lock_file.blocks.iter().all(|provider| is_vouched_for(cache, provider))
}

fn is_vouched_for(cache: &Path, provider: &Block) -> bool {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let machine = if consts::ARCH == "x86_64" { "amd64" } else { "arm64" };
    let hashes = provider.body.attribute("hashes").and_then(|hashes| hashes.value.as_ref()?.as_array());
    provider.body.text("version").zip(hashes).is_some_and(|(version, hashes)| {
        let copy = cache.join(provider.name()).join(version).join(format!("{system}_{machine}"));
        package_hash(&copy).is_ok_and(|hash| hashes.contains(&hash.into()))
    })
}

/// The engine's `h1:` checksum: the SHA-256 of a sorted list of all files with their own SHA-256.
fn package_hash(package: &Path) -> Result<String> {
    let (mut names, mut pending) = (BTreeSet::new(), Vec::from_iter(files::file_names(package)?));
    while let Some(name) = pending.pop() {
        if package.join(&name).is_dir() {
            pending.extend(files::file_names(&package.join(&name))?.iter().map(|inner| format!("{name}/{inner}")));
        } else {
            names.insert(name);
        }
    }
    let mut list = Sha256::new();
    for name in names {
        let (mut file, mut hasher) =
            (BufReader::with_capacity(1 << 20, File::open(package.join(&name))?), Sha256::new());
        while let chunk @ [_, ..] = file.fill_buf()? {
            let length = chunk.len();
            hasher.update(chunk);
            file.consume(length);
        }
        list.update(format!("{}  {name}\n", files::hex(&hasher.finalize())));
    }
    Ok(format!("h1:{}", BASE64_STANDARD.encode(list.finalize())))
}
