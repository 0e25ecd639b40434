//! The workspaces of HCP Terraform and Terraform Enterprise. Under some blocks any init creates a missing workspace,
//! and under others the engine can neither create nor delete one. So looking for, creating and deleting one are each
//! done from a scratch project, with a block and a selection that suit the purpose.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, bail};

use super::open::Project;
use super::scratch_project::ScratchProject;
use crate::engine::commands::Inputs;
use crate::engine::failure::Failure;
use crate::engine::output::answers;
use crate::engine::output::cause::Cause;
use crate::engine::output::remote::{self, RunStatus};
use crate::engine::version::Feature;
use crate::model::hosted::Mapping;
use crate::model::remote_run::RemoteRun;
use crate::model::state::Outputs;
use crate::model::{backend, hcl};
use crate::notice::Notice;

/// The name that the service knows the task's workspace by, if the task or the block gives one.
pub fn workspace_name(project: &Project) -> Option<String> {
    let location = &project.location;
    location.workspace.is_some().then(|| location.expected_state_id().workspace().into())
}

/// A `cloud` block for the project's organisation, with `rest` inside. `None` if we cannot tell which that is.
fn cloud_block(project: &Project, rest: &str) -> Result<Option<String>> {
    let location = &project.location;
    let is_known = location.wanted.is_some() || location.declared_kind.as_ref() == Some(&location.backend.kind);
    if !is_known || !project.allows_scratch_project() || !project.engine.has(Feature::OPEN_CLOUD_BLOCK)? {
        return Ok(None);
    }
    let backend = location.expected_backend();
    let locating = backend.locating(&project.engine.environment.lookup());
    let line = |name: &str| {
        let written = backend.settings.get(name).and_then(|value| value.as_str()).filter(|text| !text.is_empty());
        Some(format!("{name} = {}\n", hcl::quote(written.or(locating.get(name).map(String::as_str))?)))
    };
    let settings: String = ["hostname", "organization", "token"].into_iter().filter_map(line).collect();
    Ok(Some(format!("cloud {{\n{settings}{rest}}}\n")))
}

/// A scratch project in the task's workspace. Under a `cloud` block that names none, init never creates it.
fn enter<'a>(project: &Project<'a>) -> Result<Option<(ScratchProject<'a>, String)>> {
    let Some((name, block)) = workspace_name(project).zip(cloud_block(project, "")?) else { return Ok(None) };
    let scratch = project.scratch_project_with(&block)?;
    scratch.init(&project.commands.in_workspace(Some(&name)), &Inputs::default())?;
    Ok(Some((scratch, name)))
}

/// Whether the task's workspace is sure not to exist, or not for this token. Asking creates none.
pub fn is_missing(project: &Project) -> Result<bool> {
    match enter(project) {
        Err(error) if Failure::cause_of(&error) == Some(&Cause::WorkspaceMissing) => Ok(true),
        entered => entered.map(|_| false),
    }
}

/// The outputs for a token that may not read the state. Only a `cloud` block gets at them. `None` if there are none.
pub fn outputs_alone(project: &Project) -> Result<Option<Outputs>> {
    let entered = if project.location.backend.kind == "cloud" { None } else { enter(project)? };
    let answer = match entered {
        Some((scratch, name)) => scratch
            .run(&project.commands.in_workspace(Some(&name)).output(&scratch.variables))
            .and_then(|run| answers::outputs(&run.stdout)),
        None => project.ask_outputs(),
    };
    match answer {
        Err(error) if Failure::cause_of(&error) == Some(&Cause::NoState) => Ok(None),
        outputs => Ok(Some(outputs?).filter(|outputs| !outputs.is_empty())),
    }
}

/// Creates the workspace that the engine calls `name`, with the block's tags or prefix.
pub fn create(project: &Project, name: &str) -> Result<()> {
    let unselected = project.commands.in_workspace(None);
    let (scratch, settings) = (project.scratch_project()?, project.backend_flags()?);
    let add = || scratch.run(&unselected.workspace_new(&scratch.variables, name)).map(drop);
    let answering = |answer: &str| {
        scratch.finish_init(&unselected.init_answering(&scratch.init_flags()?, &scratch.variables, answer))
    };
    match project.location.mapping {
        Some(Mapping::Open) => {
            let named = cloud_block(project, &format!("workspaces {{\nname = {}\n}}\n", hcl::quote(name)))?;
            let Some(named) = named else {
                bail!(Notice::plain("The workspace does not exist, and cannot be created from here"))
            };
            project.scratch_project_with(&named)?.init(&unselected, &Inputs::default()).map(drop)
        }
        Some(Mapping::Name(_)) => scratch.init(&unselected, &settings).map(drop),
        // Init needs a workspace to select. With none it asks for a new name, and with several for a number.
        _ => match scratch.init(&unselected, &settings) {
            Ok(_) => add(),
            Err(error) => match Failure::cause_of(&error) {
                Some(Cause::NoWorkspaces) => answering(name).map(drop),
                Some(Cause::WorkspaceMissing) => answering("1").and_then(|_| add()),
                _ => Err(error),
            },
        },
    }
}

/// Whether the engine has any way to delete the task's workspace.
pub fn can_delete(project: &Project) -> bool {
    matches!(project.location.mapping, None | Some(Mapping::Tags | Mapping::Prefix))
}

/// The engine refuses to delete the selected workspace, and under tags `TF_WORKSPACE` must name one that exists. The
/// selection in the data directory is not checked, so we select a made-up name there. That way even the last workspace
/// can be deleted.
pub fn delete_tagged(project: &Project, name: &str) -> Result<()> {
    let (scratch, settings) = (project.scratch_project()?, project.backend_flags()?);
    scratch.init(&project.commands, &settings)?;
    fs::write(backend::selection_path(&scratch.data_dir()), format!("not-{name}"))?;
    scratch.run(&project.commands.in_workspace(None).workspace_delete(&scratch.variables, name)).map(drop)
}

/// After an interrupt the engine stops listening to a run that is still winding down. This waits until the run can
/// change nothing more, and returns whether it was applied after all.
pub fn wait_for(project: &Project, run: &RemoteRun) -> Result<bool> {
    let pointer = project.engine.scratch().write("run.tfplan", serde_json::to_vec(run)?)?;
    for pause in (0..12).map(|round| Duration::from_millis(250 * round)) {
        thread::sleep(pause);
        let shown = project.engine.run(&project.commands.show_text(&Inputs::default(), &pointer))?;
        if let Some(status @ (RunStatus::Applied | RunStatus::Over)) = remote::run_status(&shown.stdout)? {
            return Ok(status == RunStatus::Applied);
        }
    }
    bail!("the remote run has not ended in the time that we wait for it")
}
