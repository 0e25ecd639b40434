//! A task from start to end: its locks, its attempts and its reply.

use std::rc::Rc;

use anyhow::Result;

use super::journal::Journal;
use super::options::Options;
use super::request::{Intent, Request};
use super::{converge, report, variables};
use crate::ansible::call::Mode;
use crate::ansible::reply::Reply;
use crate::cycle::{diagnose, explain, picture};
use crate::engine::cli::Engine;
use crate::engine::commands::{Commands, Inputs};
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::output::cycles;
use crate::engine::version::Feature;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::notice::Notice;
use crate::policy::init::Attempt;
use crate::policy::outcome::Evidence;
use crate::project::init::Init;
use crate::project::live::Live;
use crate::project::open::{Project, Writer};
use crate::project::prepare::{Needs, Readiness, prepare};
use crate::project::transcript::Transcript;
use crate::project::{hosted, validation, values};
use crate::system::{panics, scratch, stop};

pub fn run(options: Options, mode: Mode, environment: &Environment) -> Result<Reply> {
    let request = Request::new(options, mode)?;
    let engine = Engine::new(request.binary_path.as_deref(), &request.source.dir, environment);
    engine.program()?;
    if engine.launcher.runs_in_copy() {
        request.refuse_under_terragrunt()?;
    }
    let (mut transcript, mut journal) = (Transcript::new(request.log_file.as_deref())?, Journal::default());
    transcript.live = Live::start(request.progress_pipe);
    request.timeout.into_iter().for_each(stop::after);
    if scratch::sweep(environment.temp_dir()) {
        environment.claimant(None).sweep_notes();
    }
    let result = panics::contain(|| run_attempts(&request, &engine, &mut transcript, &mut journal));
    journal.unlearnt.iter().for_each(|apply| transcript.withhold_new_values(apply));
    transcript.flush_log();
    let mut reply = report::reply(&request, &engine, &transcript, journal, result);
    // The action plugin shows these and takes them out, which spares it a last visit to the pipe.
    if let Some(lines) = transcript.live.finish() {
        reply.set("unread_progress", lines);
    }
    Ok(reply)
}

/// How the task is named to others that wait for its locks. Every user of the host can read this.
fn holder_name(request: &Request) -> String {
    let workspace = request.source.workspace.as_ref().map(|name| format!(", workspace {name}")).unwrap_or_default();
    if request.mode.no_log {
        "a no_log task".into()
    } else {
        format!("a task in {}{workspace}", request.source.dir.display())
    }
}

fn run_attempts(
    request: &Request,
    engine: &Rc<Engine>,
    transcript: &mut Transcript,
    journal: &mut Journal,
) -> Result<()> {
    let claimant = engine.environment.claimant(Some(holder_name(request)));
    let mutex = request.mutex.as_ref().map(|(name, timeout)| (format!("mutex {name}"), *timeout));
    let _mutex = mutex.map(|(name, timeout)| claimant.lock_name(&name, &name, timeout)).transpose()?;
    let (mut attempt, mut has_created_workspace) = (Attempt::First, false);
    // Waiting for a dead job's lock would only put off releasing it.
    let mut commands = Commands { is_impatient: request.force_unlock.is_some(), ..request.commands.clone() };
    // Each reason to start over can come up only once, so this ends.
    loop {
        let is_exclusive = !request.refactors.is_empty() || !request.replace_providers.is_empty();
        let writer = Writer { commands: &commands, is_exclusive, claimant: &claimant };
        let mut project = Project::open(engine, &request.source, transcript, Some(writer))?;
        // Declared after the project, so that it tidies up while that is still locked.
        let mut init = Init::new(&request.init, request.footprint(), attempt);
        let Err(error) = run_attempt(request, &mut project, &mut init, journal) else {
            return engine.version().map(drop);
        };
        let Some(failure) = error.downcast_ref::<Failure>() else { return Err(error) };
        if let Cause::UnknownSettings(names) = &failure.cause {
            values::learn_rejected_settings(&request.source, names, &mut project.transcript.secrets);
        }
        if journal.outcome.has_begun() || stop::check().is_err() {
            return Err(explain_cycles(request, &mut project, journal, error));
        }
        let asks_for_init = !matches!(failure.verb, "init" | "apply") && failure.cause.asks_for_init();
        if let Some(next) = init.next_attempt.filter(|_| asks_for_init) {
            attempt = next;
        } else if let Some(name) = workspace_to_create(request, &project, failure).filter(|_| !has_created_workspace) {
            hosted::create(&project, name)?;
            has_created_workspace = true;
        } else if let Some(lock) = failure.state_lock().filter(|_| commands.is_impatient) {
            commands.is_impatient = false;
            // We compare the ID ourselves, because some backends release whatever lock they have.
            if let Some(id) = lock.id.filter(|id| request.force_unlock.as_ref() == Some(id)) {
                project.run(
                    &project.commands.force_unlock(&project.early_variables(Feature::VARIABLES_EVERYWHERE)?, &id),
                )?;
                journal.record(Evidence::Unlocked);
                project.transcript.warn(Notice::listing("force_unlock released the lock", [id]));
            }
        } else {
            return Err(explain_cycles(request, &mut project, journal, error));
        }
        project.transcript.flush_log();
        (journal.operations, journal.destroy_text) = (Vec::new(), None);
    }
}

fn run_attempt(request: &Request, project: &mut Project, init: &mut Init, journal: &mut Journal) -> Result<()> {
    journal.workspace = Some(hosted::workspace_name(project).unwrap_or(DEFAULT_WORKSPACE.into()));
    if !matches!(request.intent, Intent::ApplyPlan(_)) {
        variables::refuse_undeclared(project)?;
        variables::warn_of_overridden(project);
    }
    request.refuse_unsupported(project.engine)?;
    if request.intent == Intent::Validate {
        let validated = validation::validate(project, &request.init.plugin_dirs)?;
        journal.command.clone_from(&validated.command);
        journal.operations.push(validated);
        return Ok(());
    }
    let readiness = prepare(
        project,
        init,
        Needs {
            replacements: &request.replace_providers,
            stays_exclusive: !request.refactors.is_empty(),
            is_destroy: request.guards.is_destroy,
        },
    );
    if init.has_rewritten_state {
        journal.record(Evidence::StateRewritten);
    }
    let (readiness, location) = (readiness?, &project.location);
    let state = match readiness {
        Readiness::Ready => location.state_id(),
        Readiness::AwaitsRewrite | Readiness::NoWorkspace => location.expected_state_id(),
    };
    (journal.workspace, journal.backend) = (Some(state.workspace().into()), Some(state.described()));
    match readiness {
        Readiness::NoWorkspace if request.guards.is_destroy => {
            let headline =
                "There is nothing to destroy, because the workspace does not exist or this token cannot see it";
            project.transcript.warn(Notice::listing(headline, [state.to_string()]));
            Ok(())
        }
        Readiness::NoWorkspace => {
            journal.record(Evidence::PreviewedUnseen);
            project.transcript.warn(Notice::plain("No plan was made, because the workspace has to be created first"));
            Ok(())
        }
        Readiness::Ready if request.intent == Intent::Initialize => {
            journal.command = project.engine.command_line(&project.commands.init(
                &init.flags(),
                &Inputs::default(),
                &Inputs::default(),
            ))?;
            journal.operations.extend(init.text.take());
            if init.has_installed {
                journal.record(Evidence::Initialized);
            }
            Ok(())
        }
        Readiness::Ready => converge::converge(request, project, init.has_succeeded, journal),
        Readiness::AwaitsRewrite => {
            journal.record(Evidence::StateRewritten);
            project.transcript.warn(Notice::plain("No plan was made, because the state has to be migrated first"));
            Ok(())
        }
    }
}

/// Other backends create a workspace when the engine opens it. A hosted one fails instead, before anything has changed.
fn workspace_to_create<'p>(request: &Request, project: &'p Project, failure: &Failure) -> Option<&'p str> {
    let is_missing = matches!(failure.cause, Cause::WorkspaceMissing | Cause::NoWorkspaces);
    let may_create = request.footprint().may_create_workspace() && !matches!(request.intent, Intent::ApplyPlan(_));
    let is_possible = project.location.is_hosted() && project.allows_scratch_project();
    project.location.named_workspace().filter(|_| is_missing && may_create && is_possible)
}

/// A diagnosis that fails leaves the engine's own error as it is.
fn explain_cycles(
    request: &Request,
    project: &mut Project,
    journal: &mut Journal,
    error: anyhow::Error,
) -> anyhow::Error {
    let Some(failure) = error.downcast_ref::<Failure>().filter(|failure| failure.cause == Cause::DependencyCycle)
    else {
        return error;
    };
    let reported = cycles::read(&failure.run.stderr);
    let diagnosed = panics::contain(|| Ok(diagnose::diagnose(&reported, &project.config, &project.location.data_dir)));
    let Some(cycles) = diagnosed.ok().filter(|cycles| !cycles.is_empty()) else { return error };
    let mut explanation = explain::explain(&cycles);
    if let Some(path) = &request.graph_file {
        match panics::contain(|| picture::save(&cycles, path)) {
            Ok(()) => explanation += &format!("\n\nA picture is in {}", path.display()),
            Err(problem) => project.transcript.warn(Notice::new("Could not draw graph_file", format!(": {problem:#}"))),
        }
    }
    journal.cycles = cycles;
    error.context(Notice::new("Error: Cycle", format!(". {explanation}")))
}
