//! A task from start to end: its locks, its attempts and its reply.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::journal::Journal;
use super::options::Options;
use super::request::{Intent, Request};
use super::{converge, report};
use crate::ansible::call::Mode;
use crate::ansible::reply::Reply;
use crate::ansible::spec::closest;
use crate::cycle::{diagnose, explain, picture};
use crate::engine::cli::Engine;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::output::cycles;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::hcl::Body;
use crate::notice::Notice;
use crate::policy::init::Attempt;
use crate::policy::outcome::Evidence;
use crate::project::init::Init;
use crate::project::open::{Project, Writer};
use crate::project::prepare::{Needs, Readiness, prepare};
use crate::project::transcript::Transcript;
use crate::project::{hosted, values};
use crate::system::{panics, scratch, stop};

pub fn run(options: Options, mode: Mode, environment: &Environment) -> Result<Reply> {
    let request = Request::new(options, mode)?;
    let engine = Engine::new(request.binary_path.as_deref(), &request.source.dir, environment);
    engine.program()?;
    if engine.launcher.runs_in_copy() {
        request.refuse_under_terragrunt()?;
    }
    let (mut transcript, mut journal) = (Transcript::new(request.log_file.as_deref())?, Journal::default());
    request.timeout.into_iter().for_each(stop::after);
    scratch::sweep(environment.temp_dir());
    let result = panics::contain(|| run_attempts(&request, &engine, &mut transcript, &mut journal));
    transcript.flush_log();
    Ok(report::reply(&request, &engine, &transcript, journal, result))
}

/// Every user of the host can read this.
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
    loop {
        let is_exclusive = !request.refactors.is_empty() || !request.replace_providers.is_empty();
        let writer = Writer { commands: &request.commands, is_exclusive, claimant: &claimant };
        let mut project = Project::open(engine, &request.source, transcript, Some(writer))?;
        // Declared after the project, so that it tidies up while that is still locked.
        let mut init = Init::new(&request.init, request.footprint(), attempt);
        let Err(error) = run_attempt(request, &mut project, &mut init, journal) else {
            return engine.version().map(drop);
        };
        if let Some(Cause::UnknownSettings(names)) = Failure::cause_of(&error) {
            values::learn_rejected_settings(&request.source, names, &mut project.transcript.secrets);
        }
        match init.next_attempt.filter(|_| may_start_over(&error, journal)) {
            Some(next) => attempt = next,
            None if let Some(name) =
                workspace_to_create(request, &project, &error).filter(|_| !has_created_workspace) =>
            {
                hosted::create(&project, name)?;
                has_created_workspace = true;
            }
            None => return Err(explain_cycles(request, &mut project, journal, error)),
        }
        project.transcript.flush_log();
        (journal.operations, journal.destroy_text) = (Vec::new(), None);
    }
}

fn run_attempt(request: &Request, project: &mut Project, init: &mut Init, journal: &mut Journal) -> Result<()> {
    journal.workspace = Some(hosted::workspace_name(project).unwrap_or(DEFAULT_WORKSPACE.into()));
    if !matches!(request.intent, Intent::ApplyPlan(_)) {
        refuse_undeclared_variables(project)?;
        warn_of_overridden_variables(project);
    }
    request.refuse_unsupported(project.engine)?;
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
        Readiness::AwaitsRewrite | Readiness::NoWorkspace => {
            location.state_id_of(&location.expected_backend(), location.workspace_name())
        }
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
        Readiness::Ready => converge::converge(request, project, init.has_succeeded, journal),
        Readiness::AwaitsRewrite => {
            journal.record(Evidence::StateRewritten);
            project.transcript.warn(Notice::plain("No plan was made, because the state has to be migrated first"));
            Ok(())
        }
    }
}

/// Other backends create a workspace when the engine opens it. A hosted one fails instead, before anything has changed.
fn workspace_to_create<'p>(request: &Request, project: &'p Project, error: &anyhow::Error) -> Option<&'p str> {
    let is_missing = matches!(Failure::cause_of(error), Some(Cause::WorkspaceMissing | Cause::NoWorkspaces));
    let may_create = request.footprint().may_create_workspace() && !matches!(request.intent, Intent::ApplyPlan(_));
    let is_possible = project.location.is_hosted() && project.allows_scratch_project();
    project.location.named_workspace().filter(|_| is_missing && may_create && is_possible)
}

fn may_start_over(error: &anyhow::Error, journal: &Journal) -> bool {
    let asks_for_init = |failure: &Failure| !matches!(failure.verb, "init" | "apply") && failure.cause.asks_for_init();
    error.downcast_ref().is_some_and(asks_for_init) && !journal.outcome.has_begun() && stop::check().is_ok()
}

/// In a file, which is how the values travel, the engine would only warn of these.
fn refuse_undeclared_variables(project: &Project) -> Result<()> {
    let declarations = &project.values.declarations;
    let describe = |name: &String| match closest(name, declarations.names()) {
        Some(meant) => format!("{name} (did you mean {meant}?)"),
        None => name.clone(),
    };
    let is_undeclared = |name: &&String| declarations.is_undeclared(name) || !crate::model::hcl::is_identifier(name);
    let undeclared: Vec<String> = project.source.variables.keys().filter(is_undeclared).map(describe).collect();
    if !undeclared.is_empty() {
        bail!(Notice::listing("Value for undeclared variable. The root module does not declare", undeclared));
    }
    Ok(())
}

fn warn_of_overridden_variables(project: &mut Project) {
    let source = project.source;
    for file in source.variables_files.iter().filter(|_| !source.variables.is_empty()) {
        let names =
            Body::read_values(file).into_iter().flat_map(|body| body.attributes).map(|attribute| attribute.name);
        let overridden: Vec<String> = names.filter(|name| source.variables.contains_key(name)).collect();
        if !overridden.is_empty() {
            let detail = format!(": {} sets {}", file.display(), overridden.join(", "));
            project.transcript.warn(Notice::new("A file in variables_files wins over variables", detail));
        }
    }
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
