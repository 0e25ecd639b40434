//! Dispatches on the command line. The only file that prints or exits.

use std::io::{BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::{env, io, process, thread};

use ansible_terraform::ansible::call::Call;
use ansible_terraform::ansible::reply::Reply;
use ansible_terraform::ansible::spec;
use ansible_terraform::engine::environment::Environment;
use ansible_terraform::modules::registry;
use ansible_terraform::system::supervisor::{Ending, Role};
use ansible_terraform::system::{panics, supervisor};
use ansible_terraform::{files, install, modules};
use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde_json::{Map, Value};

const HELP: &str = "\
ansible-terraform: the Ansible modules `terraform`, `terraform_output` and
`terraform_info`.

Ansible runs this executable for you. To set that up:

  ansible-terraform install [DIR]
      Install the modules in DIR, by default ~/.ansible/plugins/modules.
  ansible-terraform install --as-community-general DIR
      Make community.general.terraform run this module, in playbooks whose
      collections folder is DIR.

Other uses:

  ansible-terraform ARGS_FILE
      Run the `terraform` module on a JSON file of options, such as
      {\"project_path\": \"infra\", \"force_init\": true}, and print its result.
      Under the name of another module, it runs that one. The file - is
      standard input.
  ansible-terraform manual MODULE [markdown|yaml|python]
      Print a module's options and results.
  ansible-terraform manual plugins
      Print the options of the lookup and the inventory plugin, as Python.
  ansible-terraform lookup | inventory | inventory-key
      Answer a query of those plugins, given on standard input.
  ansible-terraform complete-collection DIR
      Link the executables in DIR/bin as modules, when building the collection.
  ansible-terraform --help | --version
";

/// Parsers recurse on the user's files. Pages that are not used cost nothing.
const STACK_SIZE: usize = 256 << 20;

fn main() {
    panics::silence();
    let environment = &Environment::capture();
    let arguments: Vec<PathBuf> = env::args_os().map(PathBuf::from).collect();
    let words: Vec<&str> = arguments.iter().skip(1).map(|argument| argument.to_str().unwrap_or("?")).collect();
    let outcome = match words.as_slice() {
        [] | ["--help" | "-h" | "help"] | ["install", "--help" | "-h"] => Ok(HELP.into()),
        ["--version" | "-V"] => Ok(format!("ansible-terraform {}", env!("CARGO_PKG_VERSION"))),
        ["install"] => install::modules(None, environment),
        ["install", "--as-community-general", _] => install::overlay::install(&arguments[3], environment),
        ["install", dir] if !dir.starts_with('-') => install::modules(Some(&arguments[2]), environment),
        ["complete-collection", _] => install::executables::link_as_modules(&arguments[2]).map(|()| String::new()),
        ["manual", "plugins"] => Ok(registry::plugin_options()),
        ["manual", module] => manual(module, "markdown"),
        ["manual", module, format] => manual(module, format),
        ["lookup"] => answer_plugin(modules::lookup::answer, environment),
        ["inventory"] => answer_plugin(modules::inventory::query::answer, environment),
        ["inventory-key"] => answer_plugin(modules::inventory::query::cache_key, environment),
        [file] if *file == "-" || !file.starts_with('-') => {
            process::exit(serve(&arguments[0], &arguments[1], environment))
        }
        _ => Err(anyhow!("cannot make sense of these arguments; see --help")),
    };
    match outcome {
        Ok(text) => drop(writeln!(io::stdout(), "{}", text.trim_end())),
        Err(error) => {
            eprintln!("ansible-terraform: {error:#}");
            process::exit(2);
        }
    }
}

fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || panics::contain(work))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Acts as a module, and returns the exit code.
fn serve(executable: &Path, args_file: &Path, environment: &Environment) -> i32 {
    let reply = match supervisor::split() {
        Ok(Role::Front(Ending::Replied(code))) => return code,
        Ok(Role::Front(Ending::Killed(signal))) => {
            let lost =
                anyhow!("the module's worker process was killed by signal {signal}, so what it changed is unknown");
            let mut reply = Reply::default().failing(&lost);
            reply.set("changed", true);
            Ok(reply)
        }
        Ok(Role::Worker) => on_large_stack(|| run_module(executable, args_file, environment)),
        Err(error) => Err(error),
    };
    let reply = reply.unwrap_or_else(|error| {
        let module = registry::called_as(executable).unwrap_or(&registry::TERRAFORM);
        (module.blank_reply)(&Map::new()).failing(&error)
    });
    // If nobody is listening any more, there is nobody to tell.
    let _ = reply.write(BufWriter::with_capacity(64 << 10, io::stdout().lock()));
    i32::from(reply.failure.is_some())
}

fn run_module(executable: &Path, args_file: &Path, environment: &Environment) -> Result<Reply> {
    let call = Call::read(args_file)?;
    call.discard_upload(args_file, executable);
    let Call { module_name, action, keep_as, mode, arguments, .. } = call;
    if let Some(path) = keep_as {
        // If no copy can be kept, the next task uploads one again.
        let _ = install::executables::copy(executable, &path, 0o700);
    }
    let module = match &action {
        Some(action) => registry::of_action(action)?,
        None => registry::called_as(executable)?,
    };
    let (blank, mut warnings) = ((module.blank_reply)(&arguments), Vec::new());
    let outcome = panics::contain(|| {
        if cfg!(debug_assertions) && environment.get("ANSIBLE_TERRAFORM_TEST_PANIC").is_some() {
            panic!("asked to");
        }
        let name = action.as_deref().or(module_name.as_deref()).unwrap_or(module.manual.name);
        let variables = |name: &str| environment.exactly(name).map(String::from);
        (module.run)(
            spec::parse(name, &module.manual.specs(), arguments, &variables, &mut warnings)?,
            mode,
            environment,
        )
    });
    let mut reply = outcome.unwrap_or_else(|error| blank.failing(&error));
    reply.warnings.append(&mut warnings);
    reply.no_log = mode.no_log;
    Ok(reply)
}

/// The lookup and the inventory plugin write their options to our standard input, and read JSON back.
fn answer_plugin<T: Serialize>(
    answer: fn(Map<String, Value>, &Environment) -> Result<T>,
    environment: &Environment,
) -> Result<String> {
    on_large_stack(|| {
        let query = files::read_json(io::stdin().lock()).context("cannot read the query")?;
        // The process is about to end, and freeing a large inventory piece by piece would only delay that.
        let answer = ManuallyDrop::new(answer(query, environment)?);
        Ok(serde_json::to_string(&*answer)?)
    })
}

fn manual(module: &str, format: &str) -> Result<String> {
    let manual = &registry::named(module).with_context(|| format!("the module must be {}", registry::names()))?.manual;
    Ok(match format {
        "markdown" => manual.markdown(),
        "yaml" => manual.sidecar(),
        "python" => manual.python(),
        _ => bail!("the formats are markdown, yaml and python"),
    })
}

/// The standard library falls back on this to find a home directory. glibc's own would load the target's name
/// service libraries into a static binary, which can crash it, and would add 200 KB to every upload.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[unsafe(no_mangle)]
extern "C" fn getpwuid_r(
    _user: libc::uid_t,
    _entry: *mut libc::passwd,
    _buffer: *mut libc::c_char,
    _length: libc::size_t,
    _result: *mut *mut libc::passwd,
) -> libc::c_int {
    libc::ENOENT
}
