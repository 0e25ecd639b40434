"""Cross-builds: `dist.py collection` makes the collection's archive, `dist.py check-macos` type-checks for macOS."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CROSS = ROOT / ".tools/cross/bin"
ZIG = ROOT / ".tools/zig/bin"
TARGET_DIR = ROOT / "target/cross"
NATIVE = ROOT / "target/release/ansible-terraform"
# Rust's target for each other platform, which is named as `uname` prints it.
CROSS_TARGETS = {
    "Linux-aarch64": "aarch64-unknown-linux-gnu",
    "Darwin-arm64": "aarch64-apple-darwin",
    "Darwin-x86_64": "x86_64-apple-darwin",
}


def cross(program: Path, *arguments: str) -> None:
    settings = {
        "PATH": os.pathsep.join([str(ZIG), str(CROSS), os.environ["PATH"]]),
        "CARGO": str(CROSS / "cargo"),
        "RUSTC": str(CROSS / "rustc"),
        "CARGO_TARGET_DIR": str(TARGET_DIR),
        # The wrapper in .cargo is for the native build.
        "RUSTC_WORKSPACE_WRAPPER": "",
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER": str(CROSS / "aarch64-conda-linux-gnu-gcc"),
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS": "-C target-feature=+crt-static",
        # The first release for Apple silicon. Zig would otherwise require a recent one.
        "MACOSX_DEPLOYMENT_TARGET": "11.0",
        **dict.fromkeys(["CARGO_ZIGBUILD_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR"], str(TARGET_DIR / "zig")),
    }
    # The cross-compiler is older than the Rust that Cargo.toml asks for: see install.py.
    command = [str(program), *arguments, "--locked", "--ignore-rust-version"]
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True)


def build_executables() -> dict[str, Path]:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("the collection is built on Linux x86_64")
    if b"ld-linux-x86-64.so" in NATIVE.read_bytes()[:4096]:
        sys.exit("the release binary is not static: install the static C library (libc.a) and rebuild")
    cross(CROSS / "cargo", "build", "--release", "--target", CROSS_TARGETS["Linux-aarch64"])
    for_macos = [f"--target={target}" for name, target in CROSS_TARGETS.items() if name.startswith("Darwin")]
    cross(ZIG / "cargo-zigbuild", "zigbuild", "--release", *for_macos)
    built = {name: TARGET_DIR / target / "release/ansible-terraform" for name, target in CROSS_TARGETS.items()}
    return {"Linux-x86_64": NATIVE, **built}


def build_collection() -> None:
    executables = build_executables()
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch) / "collection"
        # `complete-collection` makes the links anew.
        left_out = shutil.ignore_patterns("__pycache__", "ansible_terraform_launcher")
        shutil.copytree(ROOT / "collection", stage, ignore=left_out)
        shutil.copytree(ROOT / "docs", stage / "docs")
        for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "execution-environment.yml"):
            shutil.copy(ROOT / name, stage)
        # The docs link to these. Their projects stay out, since a run may have left state in them.
        (stage / "playbooks").mkdir()
        for playbook in (ROOT / "playbooks").glob("*.yml"):
            shutil.copy(playbook, stage / "playbooks")
        for name, executable in executables.items():
            shutil.copy(executable, stage / f"bin/ansible-terraform-{name}")
        subprocess.run([NATIVE, "complete-collection", stage], check=True)
        shutil.rmtree(ROOT / "dist", ignore_errors=True)
        build = ["ansible-galaxy", "collection", "build", "--output-path", str(ROOT / "dist"), str(stage)]
        subprocess.run(build, stdin=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["collection"]:
        build_collection()
    elif sys.argv[1:] == ["check-macos"]:
        cross(CROSS / "cargo", "check", "--tests", "--target", CROSS_TARGETS["Darwin-arm64"])
    else:
        sys.exit(__doc__)
