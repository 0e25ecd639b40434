//! The variable names that Ansible keeps for itself.

/// The plugin knows this prefix too.
pub const PREFIX: &str = "terraform_";

/// Those that any supported release warns about, and the magic variables that would hide an attribute. It is one list
/// for all releases, so that a variable has the same name in each. Sorted.
#[rustfmt::skip]
const RESERVED: [&str; 80] = [
    "action", "always", "any_errors_fatal", "args", "async", "async_val", "become", "become_exe", "become_flags",
    "become_method", "become_user", "block", "changed_when", "check_mode", "collections", "connection", "cycler",
    "debugger", "delay", "delegate_facts", "delegate_to", "dict", "diff", "environment", "fact_path", "failed_when",
    "force_handlers", "gather_facts", "gather_subset", "gather_timeout", "group_names", "groups", "handlers",
    "hosts", "hostvars", "ignore_errors", "ignore_unreachable", "joiner", "lipsum", "local_action", "lookup",
    "loop", "loop_control", "loop_with", "max_fail_percentage", "module_defaults", "name", "namespace", "no_log",
    "notify", "now", "omit", "order", "poll", "port", "post_tasks", "pre_tasks", "q", "query", "range", "register",
    "remote_user", "rescue", "retries", "roles", "run_once", "serial", "strategy", "tags", "tasks", "throttle",
    "timeout", "undef", "until", "validate_argspec", "vars", "vars_files", "vars_prompt", "when", "with_",
];

pub fn is_reserved(name: &str) -> bool {
    RESERVED.binary_search(&name).is_ok()
}
