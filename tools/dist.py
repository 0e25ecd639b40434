"""Cross-builds: `dist.py collection` makes the collection's archive, `dist.py check-macos` type-checks for macOS."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CROSS = ROOT / ".tools/cross"
TARGET_DIR = ROOT / "target/cross"
MODULES = ("terraform", "terraform_output", "terraform_info")


def cross_cargo(*args: str) -> None:
    settings = {
        "RUSTC": str(CROSS / "bin/rustc"),
        "CARGO_TARGET_DIR": str(TARGET_DIR),
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER": str(CROSS / "bin/aarch64-conda-linux-gnu-gcc"),
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS": "-C target-feature=+crt-static",
    }
    subprocess.run([CROSS / "bin/cargo", *args, "--locked"], cwd=ROOT, env=os.environ | settings, check=True)


def build_binaries() -> dict[str, Path]:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("the collection is built on Linux x86_64")
    native = ROOT / "target/release/ansible-terraform"
    if b"ld-linux-x86-64.so" in native.read_bytes()[:4096]:
        sys.exit("the release binary is not static: install the static C library (libc.a) and rebuild")
    cross_cargo("build", "--release", "--target", "aarch64-unknown-linux-gnu")
    return {"x86_64": native, "aarch64": TARGET_DIR / "aarch64-unknown-linux-gnu/release/ansible-terraform"}


def build_collection() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch) / "collection"
        shutil.copytree(ROOT / "collection", stage, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / "docs", stage / "docs")
        for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"):
            shutil.copy(ROOT / name, stage)
        # The docs link to these. Their projects stay out, since a run may have left state in them.
        (stage / "playbooks").mkdir()
        for playbook in (ROOT / "playbooks").glob("*.yml"):
            shutil.copy(playbook, stage / "playbooks")
        # A binary in plugins/modules itself would break `ansible-doc -l` and ansible-lint; a link does not.
        (stage / "bin").mkdir()
        for machine, binary in build_binaries().items():
            name = f"ansible-terraform-linux-{machine}"
            shutil.copy(binary, stage / "bin" / name)
            for module in MODULES:
                (stage / f"plugins/modules/{module}_linux_{machine}").symlink_to(f"../../bin/{name}")
        shutil.rmtree(ROOT / "dist", ignore_errors=True)
        build = ["ansible-galaxy", "collection", "build", "--output-path", str(ROOT / "dist"), str(stage)]
        subprocess.run(build, stdin=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["collection"]:
        build_collection()
    elif sys.argv[1:] == ["check-macos"]:
        cross_cargo("check", "--target", "aarch64-apple-darwin")
    else:
        sys.exit(__doc__)
