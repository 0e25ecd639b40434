//! Many forks, one directory.

use crate::support::*;

const FORKS: usize = 32;

/// The apply writes `arrived-NAME`, and goes on once the file `go` exists.
///
/// The provisioner ignores the interrupt that reaches it along with the engine. Otherwise its death could end the apply
/// before the engine has said that it was interrupted.
pub const WAITING: &str = r#"
variable "name" { default = "task" }
resource "terraform_data" "first" {}
resource "terraform_data" "waits" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = "trap '' INT; touch arrived-${var.name}; until [ -e go ]; do sleep 0.2; done" }
}
output "name" { value = "${var.name} in ${terraform.workspace}" }
"#;

fn projects(main: &str) -> [Project; 2] {
    [Project::new(TOFU, main), Project::on_s3(TERRAFORM, main)]
}

#[test]
fn different_workspaces_run_side_by_side() {
    for project in projects(WAITING) {
        let names: Vec<String> = (0..FORKS).map(|fork| format!("w{fork}")).collect();
        let outcomes = std::thread::scope(|scope| {
            let tasks = scope.spawn(|| {
                project.run_together(
                    names.iter().map(|name| json!({"workspace": name, "variables": {"name": name}, "timeout": 120})),
                )
            });
            wait_until("all applies run at once", || names.iter().all(|name| project.has(&format!("arrived-{name}"))));
            project.write("go", "");
            tasks.join().unwrap()
        });
        assert_eq!(outcomes.iter().filter(|outcome| outcome.verbs().contains("init")).count(), 1);
        for (name, outcome) in names.iter().zip(outcomes) {
            assert_eq!(outcome.changed().output("name"), &format!("{name} in {name}"));
        }
        assert_eq!(project.workspaces().len(), FORKS + 1);
    }
}

#[test]
fn tasks_on_one_state_take_turns() {
    for project in projects(NODES) {
        let outcomes = project.run_together(vec![json!({}); FORKS]);
        assert_eq!(outcomes.into_iter().map(Outcome::ok).filter(|outcome| outcome["changed"] == true).count(), 1);
        let is_expected = |name: &str| {
            name.ends_with(".tf") || name.starts_with(".terraform") || name.starts_with("terraform.tfstate")
        };
        assert_eq!(project.snapshot("").into_keys().find(|path| !is_expected(path.to_str().unwrap())), None);
    }
}

#[test]
fn differing_init_settings_never_see_each_others_backend() {
    let local = Project::new(TERRAFORM, &format!("{NODES}{LOCAL_BACKEND}"));
    let remote = Project::on_s3(TOFU, NODES);
    for (project, base, setting) in
        [(&local, json!({}), "path"), (&remote, remote.defaults["backend_config"].clone(), "key")]
    {
        let task = |fork: usize| {
            let settings = with(&base, json!({setting: format!("{fork}.tfstate")}));
            json!({"backend_config": settings, "init_reconfigure": true, "variables": {"count_": fork % 4 + 1}})
        };
        for (fork, outcome) in project.run_together((0..FORKS).map(task)).into_iter().enumerate() {
            assert_eq!(outcome.changed()["summary"]["create"], fork % 4 + 1);
        }
    }
    assert!((0..FORKS).all(|fork| local.instances_in(&format!("{fork}.tfstate")) == fork % 4 + 1));
    assert_eq!(remote.s3_objects().len(), FORKS);
}

#[test]
fn a_wait_ends_with_the_name_of_the_holder() {
    let project = Project::new(TERRAFORM, WAITING);
    let mutex = project.outside("mutex").display().to_string();
    let holder = project.start(json!({"workspace": "busy", "mutex": mutex}));
    wait_until("the holder applies", || project.has("arrived-task"));
    let held = format!("(a task in {}, workspace busy)", project.dir.display());
    project
        .run_beside(json!({"workspace": "busy", "lock_timeout": 1}))
        .refused("after 1 s: it is held by process ")
        .says("msg", &held);
    Project::new(TOFU, NODES)
        .run(json!({"mutex": mutex, "mutex_timeout": 0}))
        .refused("waiting for mutex")
        .says("msg", &held);

    // The directory's lock does not depend on where the engine keeps its data.
    let mut elsewhere = project.task(json!({"timeout": 1}));
    Outcome::of(&elsewhere.env("TF_DATA_DIR", "other").output().unwrap()).refused("timed out").ran("version");
    project.write("go", "");
    Outcome::of(&holder.wait_with_output().unwrap()).changed();
}

#[test]
fn two_checkouts_contend_for_the_lock_in_s3() {
    let first = Project::on_s3(TERRAFORM, WAITING);
    let mut second = Project::on_s3(TERRAFORM, WAITING);
    // An endpoint that is spelt otherwise hides from this host's own queue that the state is the same, as another host would.
    let endpoint = moto().replace("127.0.0.1:", "127.0.0.1:0");
    second.defaults["backend_config"] = with(&first.defaults["backend_config"], json!({"endpoints": {"s3": endpoint}}));
    let holder = first.start(json!({}));
    wait_until("the first applies", || first.has("arrived-task"));
    second.run(json!({})).refused("Error acquiring the state lock").says("msg", "Set lock_timeout");
    // Only the engine's debug log shows its requests. S3 answers 412 to one for a lock that is taken.
    let log = second.write("../engine.log", "").outside("engine.log");
    second.env("TF_LOG", "debug").env("TF_LOG_PATH", &log);
    let mut waiter = second.start(json!({"lock_timeout": 120}));
    wait_until("the waiter has been refused the lock, and has asked again", || {
        assert!(waiter.try_wait().unwrap().is_none(), "the waiter did not wait");
        second.read("../engine.log").matches("http.status_code=412").count() >= 2
    });
    first.write("go", "");
    Outcome::of(&holder.wait_with_output().unwrap()).changed();
    Outcome::of(&waiter.wait_with_output().unwrap()).unchanged();
}

#[test]
fn quick_a_mutex_orders_tasks_across_projects() {
    let shared = Project::new(TERRAFORM, "");
    let events = shared.path("events").display().to_string();
    let main = format!(
        "resource \"terraform_data\" \"a\" {{\n provisioner \"local-exec\" {{ command = \"echo start $$ >> {events}; sleep 0.3; echo end $$ >> {events}\" }}\n}}"
    );
    let projects: Vec<Project> = (0..4).map(|_| Project::new(TERRAFORM, &main)).collect();
    let tasks: Vec<_> = projects.iter().map(|project| project.start(json!({"mutex": events}))).collect();
    for task in tasks {
        Outcome::of(&task.wait_with_output().unwrap()).changed();
    }
    assert_eq!(turns_taken(&shared.read("events")).len(), 4);
}
