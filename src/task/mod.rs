//! The `terraform` module: what to run, in which order, and what to refuse.

mod apply;
mod converge;
mod destroy;
mod guard;
mod hints;
mod journal;
pub mod location;
mod log;
pub mod manual;
pub mod options;
mod prepare;
mod refactor;
pub mod report;
pub mod request;
mod saved_plan;
mod serialize;
pub mod session;
mod supplied;
mod values;
mod workdir;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::Result;

use self::options::Options;
use self::prepare::Readiness;
use self::prepare::init::{Attempt, Init};
use self::request::Request;
use self::session::Session;
use self::workdir::Workdir;
use crate::ansible::call::Mode;
use crate::ansible::reply::Reply;
use crate::cycle;
use crate::engine::environment::Environment;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::notice::Notice;
use crate::system::lock::Lock;
use crate::system::{panics, scratch, stop};

pub fn run(options: Options, environment: &Environment, mode: Mode) -> Result<Reply> {
    let session = Session::new(Request::new(options, mode)?, environment)?;
    if let Some(seconds) = session.request.options.timeout {
        stop::after(Duration::from_secs(seconds));
    }
    scratch::sweep(environment.temp_dir());
    let outcome = panics::contain(|| run_locked(&session));
    session.flush_log();
    Ok(report::reply(&session, outcome))
}

fn run_locked(session: &Session) -> Result<()> {
    let options = &session.request.options;
    let lock_mutex = |name: &String| {
        let subject = format!("mutex {name}");
        Lock::named(&subject, &session.claim(&subject, Duration::from_secs(options.mutex_timeout)))
    };
    let _mutex = options.mutex.as_ref().map(lock_mutex).transpose()?;
    let mut attempt = Attempt::First;
    loop {
        let mut workdir = Workdir::enter(session)?;
        // Declared after the directory, so that it tidies up while that is still locked.
        let mut init = Init::new(attempt);
        if let Some(warning) =
            workdir.location.ignored_selection(options.workspace.as_deref(), &session.engine.environment)
        {
            session.warn(warning);
        }
        let outcome = prepare::prepare(&mut workdir, &mut init).and_then(|readiness| match readiness {
            Readiness::Ready => converge::converge(&workdir),
            Readiness::AwaitsRewrite => {
                session.journal().changed = true;
                session.warn(Notice::plain("No plan was made, because the state has to be migrated first"));
                Ok(())
            }
        });
        let Err(error) = outcome else { return session.engine.version().map(drop) };
        match init.next_attempt.filter(|_| asks_for_init(session, &error)) {
            Some(next) => attempt = next,
            None => return Err(explain_cycles(&workdir, error)),
        }
        session.flush_log();
        let mut journal = session.journal();
        (journal.operations, journal.destroy_text) = (Vec::new(), None);
    }
}

fn asks_for_init(session: &Session, error: &anyhow::Error) -> bool {
    let Some(failure) = error.downcast_ref::<Failure>().filter(|failure| failure.verb != "init") else { return false };
    !session.journal().has_begun && stop::check().is_ok() && failure.cause.asks_for_init()
}

/// A diagnosis that fails leaves the engine's own error as it is.
fn explain_cycles(workdir: &Workdir, error: anyhow::Error) -> anyhow::Error {
    let Some(failure) = error.downcast_ref::<Failure>().filter(|failure| failure.cause == Cause::DependencyCycle)
    else {
        return error;
    };
    let diagnose = || {
        cycle::diagnose::diagnose(
            &crate::engine::output::cycles::read(&failure.run.stderr),
            &workdir.config,
            &workdir.location.data_dir,
        )
    };
    let cycles = catch_unwind(AssertUnwindSafe(diagnose)).unwrap_or_default();
    if cycles.is_empty() {
        return error;
    }
    let session = workdir.session;
    let mut explanation = cycle::explain::explain(&cycles);
    if let Some(path) = &session.request.options.graph_file {
        match panics::contain(|| cycle::picture::save(&cycles, path)) {
            Ok(()) => explanation += &format!("\n\nA picture is in {}", path.display()),
            Err(problem) => session.warn(Notice::new("Could not draw graph_file", format!(": {problem:#}"))),
        }
    }
    session.journal().cycles = cycles;
    error.context(Notice::new("Error: Cycle", format!(". {explanation}")))
}
