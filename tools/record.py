"""Records what each engine in .tools prints for a few small projects. The unit tests of the parsers read the result.

Run it as `python -m tools.record [ENGINE...]`. Each engine gets tests/recordings/ENGINE.json, which maps the name of
a sample to its command, its exit code and its lines, and tests/recordings/ENGINE.plan.zip, a saved plan.
"""

from __future__ import annotations

import fcntl
import getpass
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.loopback import ADDRESS, TOOLS, HttpServer, Json, Response

RECORDINGS = TOOLS.parent / "tests/recordings"
TERRAGRUNT = "terragrunt-1.0.6"
ENGINES = [
    *(f"terraform-{release}" for release in ["0.12.31", "0.13.7", "1.3.9", "1.5.7", "1.15.5"]),
    *(f"opentofu-{release}" for release in ["1.9.1", "1.11.5"]),
    TERRAGRUNT,
]

# From edition 1 to edition 2, one object is kept, one replaced, one deleted and one created.
EDITIONS = r"""
variable "edition" { default = 1 }
resource "null_resource" "kept" {}
resource "null_resource" "replaced" {
  triggers   = { edition = var.edition }
  depends_on = [null_resource.kept]
  lifecycle { create_before_destroy = true }
}
resource "null_resource" "keyed" {
  for_each = toset(["a \"b\": ${var.edition}"])
  provisioner "local-exec" { command = "echo Apply complete!" }
}
output "edition" { value = "number ${var.edition}" }
output "token" {
  value     = "output-secret"
  sensitive = true
}
"""
SECRET_VARIABLE = 'variable "secret" {\n  default = "variable-secret"\n  sensitive = true\n}\n'
ONE_RESOURCE = 'resource "null_resource" "a" {}\n'
FAILING_PROVISIONER = """resource "null_resource" "a" {
  provisioner "local-exec" { command = "echo run terraform init %s; exit 3" }
}
"""
CYCLE = """resource "null_resource" "a" { triggers = { other = null_resource.b.id } }
resource "null_resource" "b" { triggers = { other = null_resource.a.id } }
"""
POOL = r"""
variable "is_empty" { default = "no" }
module "pool" {
  source   = "./pool"
  for_each = toset(var.is_empty == "yes" ? [] : ["skipped", "a \"b\" \\ é\t"])
}
"""
BEFORE_REFACTORING = """
resource "terraform_data" "old" {}
resource "terraform_data" "forgotten" {}
resource "terraform_data" "former" { input = "plain" }
"""
AFTER_REFACTORING = """
resource "terraform_data" "new" {}
resource "terraform_data" "imported" {}
resource "terraform_data" "updated" { input = var.secret }
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
moved {
  from = terraform_data.former
  to   = terraform_data.updated
}
import {
  to = terraform_data.imported
  id = "existing"
}
removed {
  from = terraform_data.forgotten
  %s
}
"""
ACTION = """
terraform {
  required_providers { local = { source = "example.com/acme/local" } }
}
action "local_command" "greet" {
  config { command = "true" }
}
"""
UNIT = """
locals { noise = run_cmd("echo", "{\\"working_dir\\": \\"noise\\"} and an open {") }
terraform {
  source = "."
  before_hook "noise" {
    commands = ["output", "state", "show", "workspace"]
    execute  = ["echo", "{\\"version\\": 4}"]
  }
}
prevent_destroy = true
inputs          = { edition = 7 }
"""


class Recorder:
    """Runs one engine offline, in one project after another, and keeps the samples."""

    def __init__(self, engine: str, root: Path) -> None:
        self.engine, self.root, self.dir = engine, root, root / "project"
        product, release = engine.split("-")
        self.is_tofu = product == "opentofu"
        self.release = tuple(int(number) for number in release.split("."))
        self.program = TOOLS / engine / "bin" / ("tofu" if self.is_tofu else product)
        self.samples: dict[str, Json] = {}
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(root), "LANG": "C.UTF-8", "CHECKPOINT_DISABLE": "1"}
        self.init = "init -input=false"
        if self.release[:2] == (0, 12):
            self.init += f" -plugin-dir={shlex.quote(str(self.program.parent))}"
        else:
            self.env["TF_CLI_CONFIG_FILE"] = str(TOOLS / "terraformrc")

    def write(self, main: str) -> None:
        (self.dir / "main.tf").write_text(main)

    def new_project(self, main: str, *, initialised: bool = True) -> None:
        shutil.rmtree(self.dir, ignore_errors=True)
        self.dir.mkdir()
        self.write(main)
        if initialised:
            self.prepare(self.init)

    def run(self, command: str, **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.program, *shlex.split(command)],
            cwd=self.dir,
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def prepare(self, command: str) -> None:
        run = self.run(command)
        if run.returncode:
            sys.exit(f"{self.engine} {command}:\n{run.stderr}")

    def record(self, name: str, command: str, **env: str) -> None:
        run = self.run(command, **env)
        self.samples[name] = {
            "command": self.scrub(command),
            "rc": run.returncode,
            "stdout": self.scrub(run.stdout).splitlines(keepends=True),
            "stderr": self.scrub(run.stderr).splitlines(keepends=True),
        }

    def record_both_ways(self, name: str, command: str, **env: str) -> None:
        self.record(name, f"{command} -no-color", **env)
        self.record(f"{name}, in colour", command, **env)

    def scrub(self, text: str) -> str:
        for path, stand_in in [(self.root, "/recording"), (TOOLS.resolve(), "/tools"), (TOOLS, "/tools")]:
            text = text.replace(str(path), stand_in)
        text = text.replace(f"{getpass.getuser()}@{socket.gethostname()}", "user@host")
        return re.sub(rf"{re.escape(ADDRESS)}:\d+", f"{ADDRESS}:8080", text)


def record_lifecycle(engine: Recorder) -> None:
    engine.new_project(EDITIONS, initialised=False)
    engine.record("version", "version")
    engine.record_both_ways("not initialised", "plan -input=false")
    engine.record_both_ways("init", engine.init)
    engine.record("pull of no state", "state pull")
    engine.record("list of no state", "state list -no-color")
    engine.prepare("apply -auto-approve")
    engine.record("state before", "state pull")
    engine.record("outputs", "output -json")
    engine.record_both_ways("idle plan", "plan -detailed-exitcode -out=plan")
    engine.record_both_ways("plan", "plan -detailed-exitcode -var edition=2 -out=plan")
    engine.record("plan JSON", "show -json plan")
    shutil.copy(engine.dir / "plan", RECORDINGS / f"{engine.engine}.plan.zip")
    engine.record("variables at apply", "apply -no-color -var edition=3 plan")
    state = engine.dir / "terraform.tfstate"
    before = state.read_bytes()
    styles = {"": "-no-color", ", in colour": ""}
    if engine.release >= (1,):
        styles[", as JSON"] = "-json"
    if engine.is_tofu and engine.release >= (1, 10):
        styles[", concise"] = "-no-color -concise"
    for style, flags in styles.items():
        state.write_bytes(before)
        engine.record(f"apply{style}", f"apply {flags} plan")
        if not style:
            engine.record("state after", "state pull")
        engine.record(f"destroy{style}", f"destroy {flags} -auto-approve -var edition=2")
    with state.open("r+") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        engine.record_both_ways("state locked", "plan")
    engine.record("scratch unseen", "plan -no-color -var-file=/ansible-terraform-run-1/values.tfvars")
    engine.prepare("workspace new staging")
    engine.record("workspaces", "workspace list -no-color")
    engine.prepare("workspace select default")
    engine.record("workspace deleted", "workspace delete -no-color staging")


def record_faulty_configurations(engine: Recorder) -> None:
    engine.new_project(CYCLE)
    engine.record_both_ways("cycle", "plan")
    engine.write('\noutput "a" { value = var.missing }\n')
    engine.record_both_ways("undeclared variable", "plan")
    if engine.release >= (1,):
        engine.record("undeclared variable, as JSON", "plan -json")
    engine.write(FAILING_PROVISIONER % "now")
    engine.record_both_ways("failed provisioner", "apply -auto-approve")
    engine.record("tainted state", "state pull")
    engine.record_both_ways("warning", "plan -target=null_resource.a")
    if engine.release >= (1, 1):
        engine.write(FAILING_PROVISIONER % "${upper(var.secret)}" + SECRET_VARIABLE)
        engine.record_both_ways("silenced provisioner", "apply -auto-approve")
        engine.write(ONE_RESOURCE + "moved {\n  from = null_resource.a\n  to = null_resource.b\n}\n")
        engine.record_both_ways("moved but configured", "plan")


def record_failed_inits(engine: Recorder) -> None:
    engine.new_project('terraform {\n  backend "local" {}\n}\n' + ONE_RESOURCE)
    engine.prepare("apply -auto-approve")
    engine.record_both_ways("unknown setting", f"{engine.init} -backend-config=pth=x")
    engine.record_both_ways("backend changed", f"{engine.init} -backend-config=path=other.tfstate")
    if engine.release >= (1,):
        engine.write(ONE_RESOURCE + 'terraform {\n  backend "local" {}\n  required_providers { null = "2.0.0" }\n}\n')
        engine.record_both_ways("needs upgrade", engine.init)
        engine.new_project('terraform {\n  backend "local" {}\n}\n')
        # Init fails only if it has a choice: it would select a lone workspace by itself.
        engine.prepare("workspace new staging")
        engine.record_both_ways("workspace missing", engine.init, TF_WORKSPACE="missing")
    if engine.release >= (0, 13):
        engine.new_project('resource "absent_thing" "a" {}\n', initialised=False)
        engine.record_both_ways("provider unavailable", engine.init)
    else:
        engine.new_project('module "m" {\n  source = "./m"\n  count = 1\n}\n', initialised=False)
        engine.record_both_ways("newer syntax", engine.init)


def record_unsaved_state(engine: Recorder) -> None:
    """The backend refuses every write. Then a folder takes the name errored.tfstate, so the state is printed."""
    with HttpServer(lambda request: Response(404 if request.method == "GET" else 403)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://{ADDRESS}:{server.server_port}/state"
        engine.new_project(f'terraform {{\n  backend "http" {{ address = "{address}" }}\n}}\n' + ONE_RESOURCE)
        engine.record("state not saved", "apply -auto-approve -no-color")
        (engine.dir / "errored.tfstate").unlink()
        (engine.dir / "errored.tfstate").mkdir()
        engine.record_both_ways("state dump", "apply -auto-approve")
        if engine.release >= (1,):
            engine.record("state dump, as JSON", "apply -auto-approve -json")
        server.shutdown()


def record_apply_graph(engine: Recorder) -> None:
    """Both instances of a module depart, and one of them is targeted."""
    engine.new_project(POOL, initialised=False)
    (engine.dir / "pool").mkdir()
    (engine.dir / "pool/main.tf").write_text(ONE_RESOURCE)
    engine.prepare(engine.init)
    engine.prepare("apply -auto-approve")
    engine.prepare(r"""plan -var is_empty=yes '-target=module.pool["a \"b\" \\ é\t"]' -out=plan""")
    engine.record("targeted plan JSON", "show -json plan")
    engine.record("apply graph", f"graph -type=apply {'-plan=' if engine.release >= (0, 15) else ''}plan")


def record_refactoring(engine: Recorder) -> None:
    engine.new_project(BEFORE_REFACTORING)
    engine.prepare("apply -auto-approve")
    lifecycle = "" if engine.is_tofu and engine.release < (1, 10) else "lifecycle { destroy = false }"
    engine.write(AFTER_REFACTORING % lifecycle + SECRET_VARIABLE)
    engine.record("refactoring plan", "plan -no-color -out=plan")
    engine.record("refactoring plan JSON", "show -json plan")
    engine.record("refactoring apply", "apply -no-color plan")
    engine.record("refactored state", "state pull")


def record_action(engine: Recorder) -> None:
    engine.new_project(ACTION)
    engine.prepare("plan -invoke=action.local_command.greet -out=plan")
    engine.record("action plan JSON", "show -json plan")
    engine.record("action apply", "apply -no-color plan")


def record_terragrunt(terragrunt: Recorder) -> None:
    terragrunt.env |= {
        "TG_TF_PATH": str(TOOLS / "terraform-1.15.5/bin/terraform"),
        "TG_TF_FORWARD_STDOUT": "true",
        "TG_NON_INTERACTIVE": "true",
        "TG_NO_COLOR": "true",
        "TG_LOG_LEVEL": "error",
        "TG_NO_AUTO_INIT": "true",
    }
    terragrunt.new_project(EDITIONS, initialised=False)
    (terragrunt.dir / "terragrunt.hcl").write_text(UNIT)
    terragrunt.prepare("run -- init")
    terragrunt.prepare("run -- apply -auto-approve")
    terragrunt.record("render", "render --json")
    terragrunt.record("info", "info print")
    terragrunt.record("version", "run -- version")
    terragrunt.record("outputs", "run -- output -json")
    terragrunt.record("state", "run -- state pull")
    terragrunt.record("workspaces", "run -- workspace list -no-color")
    terragrunt.write('\noutput "a" { value = var.missing }\n')
    terragrunt.record("undeclared variable", "run -- plan -no-color")


def record(name: str) -> None:
    with tempfile.TemporaryDirectory() as root:
        engine = Recorder(name, Path(root).resolve())
        if name == TERRAGRUNT:
            record_terragrunt(engine)
        else:
            record_lifecycle(engine)
            record_faulty_configurations(engine)
            record_failed_inits(engine)
            record_unsaved_state(engine)
            if engine.release >= (0, 13):
                record_apply_graph(engine)
            if engine.release >= (1, 7):
                record_refactoring(engine)
            if engine.release >= (1, 14) and not engine.is_tofu:
                record_action(engine)
    text = json.dumps(engine.samples, indent=1, ensure_ascii=False)
    (RECORDINGS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    RECORDINGS.mkdir(exist_ok=True)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(record, sys.argv[1:] or ENGINES))
