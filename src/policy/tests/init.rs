use crate::policy::init::Attempt::{AfterSkip, First, InWorkspace};
use crate::policy::init::Decision::{Forbidden, IfOutdated, Required};
use crate::policy::init::{InitPolicy, InitWorkspace, Named, workspace_for_init};

fn allowed(overwrite: Option<bool>) -> InitPolicy {
    InitPolicy { is_allowed: true, overwrite, ..InitPolicy::default() }
}

#[test]
fn init_runs_as_the_options_and_the_attempt_say() {
    for (case, policy, has_backend_record, expected) in [
        ("no force_init", InitPolicy { is_allowed: false, ..allowed(Some(true)) }, false, [Forbidden; 3]),
        ("default", allowed(None), true, [IfOutdated, Required, Required]),
        ("overwrite", allowed(Some(true)), true, [Required; 3]),
        ("keep", allowed(Some(false)), true, [Forbidden, Forbidden, Required]),
        ("nothing to keep", allowed(Some(false)), false, [IfOutdated, Required, Required]),
        ("upgrade", InitPolicy { upgrades: true, ..allowed(None) }, true, [Required; 3]),
        ("migrate", InitPolicy { migrates: true, ..allowed(None) }, true, [Required; 3]),
    ] {
        let decisions = [First, AfterSkip, InWorkspace].map(|attempt| policy.decide(attempt, has_backend_record));
        assert_eq!(decisions, expected, "{case}");
    }
}

#[test]
fn init_avoids_a_workspace_that_it_must_not_create() {
    for (named, may_create, attempt, expected) in [
        (Named::NoAlternative, false, First, InitWorkspace::Own),
        (Named::Local { exists: false }, true, First, InitWorkspace::Default),
        (Named::Local { exists: true }, false, First, InitWorkspace::OwnElseDefault),
        (Named::Remote, true, First, InitWorkspace::OwnElseDefault),
        (Named::Remote, false, First, InitWorkspace::DefaultThenOwn),
        (Named::Remote, false, AfterSkip, InitWorkspace::DefaultThenOwn),
        (Named::Remote, false, InWorkspace, InitWorkspace::OwnElseDefault),
    ] {
        assert_eq!(workspace_for_init(named, may_create, attempt), expected, "{named:?} {may_create} {attempt:?}");
    }
}
