"""Install pinned tools into .tools/: `python -m tools.install GROUP...`, where a group is a key of CONDA."""

import asyncio
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

from tools import prelink

ROOT = Path(__file__).resolve().parent.parent
# Resolved, so that checkouts that share one .tools through a link all write the same paths into it.
TOOLS = (ROOT / ".tools").resolve()
MIRROR = TOOLS / "mirror"

# One prefix per entry, so that versions of one package can stand side by side.
CONDA: dict[str, dict[str, list[str]]] = {
    "base": {
        "python": ["python=3.13"],
        "terraform-1.15.5": ["terraform=1.15.5"],
        "providers": [
            "terraform-provider-null=3.2.4",
            "terraform-provider-random=3.7.2",
            "terraform-provider-local=2.5.3",
        ],
    },
    "test": {
        "python-3.10": ["python=3.10"],
        "terraform-0.12.31": ["terraform=0.12.31", "terraform-provider-null=2.1.2"],
        "terraform-0.13.7": ["terraform=0.13.7"],
        "terraform-1.3.9": ["terraform=1.3.9"],
        "terraform-1.5.7": ["terraform=1.5.7"],
        "opentofu-1.9.1": ["opentofu=1.9.1"],
        "opentofu-1.11.5": ["opentofu=1.11.5"],
        "terragrunt-1.0.6": ["terragrunt=1.0.6"],
        "aws-4.39.0": ["terraform-provider-aws=4.39.0"],
        "local-2.9.0": ["terraform-provider-local=2.9.0"],
        "openssh": ["openssh=9.9p1"],
        "postgresql": ["postgresql=18.6"],
        "consul": ["consul=1.7.3"],
        "qemu": ["qemu-execve-aarch64"],
    },
    "lint": {
        "actionlint": ["actionlint=1.7.12"],
        "shellcheck": ["shellcheck=0.11.0"],
        "cargo-deny": ["cargo-deny=0.19.0"],
    },
    "bench": {
        "aws-6.46.0": ["terraform-provider-aws=6.46.0"],
    },
    "dist": {
        # The newest Rust for which conda-forge has all three standard libraries.
        "cross": [
            "rust=1.94.0",
            "rust-std-aarch64-unknown-linux-gnu=1.94.0",
            "rust-std-aarch64-apple-darwin=1.94.0",
            "rust-std-x86_64-apple-darwin=1.94.0",
            "gcc_impl_linux-aarch64=14.3.0",
            "sysroot_linux-aarch64=2.28",
            "sysroot_linux-64=2.28",
        ],
    },
}

# Dependencies that are left out of a prefix. The ARM executable is static, so QEMU needs no ARM libraries (480 MB).
UNUSED_DEPENDENCIES: dict[str, list[str]] = {"qemu": ["sysroot_linux-aarch64", "kernel-headers_linux-aarch64"]}

# Virtual environment: (the conda prefix whose Python it uses, requirements).
PYPI: dict[str, dict[str, tuple[str, list[str]]]] = {
    "base": {
        "ansible": ("python", ["ansible-core==2.22.1"]),
    },
    "test": {
        "ansible-2.13": ("python-3.10", ["ansible-core==2.13.13"]),
        "ansible-2.19": ("python", ["ansible-core==2.19.15"]),
        "moto": ("python", ["moto[server]==5.2.7"]),
    },
    "dist": {
        # Zig links for macOS with no Apple SDK.
        "zig": ("python", ["cargo-zigbuild==0.25.1", "ziglang==0.17.1"]),
    },
    "lint": {
        "lint": (
            "python",
            [
                "ansible-core==2.22.1",
                "ansible-builder==3.2.0",
                "ansible-lint==27.1.0",
                "molecule==26.12.0",
                "mypy==2.5.0",
                "py-rattler==0.30.2",
                "ruff==0.17.9",
                "yamllint==1.38.0",
            ],
        ),
    },
}

# The collections that most users have beside ansible-core, community.general among them.
COMMUNITY_PACKAGE = "ansible==15.1.0"

# An engine takes the newest version that a project allows. These prefixes stay out of the hashicorp namespace, so that
# only a project that names example.com/acme gets them.
ACME_ONLY = ["local-2.9.0"]

# The prefixes whose program gets a copy in `prelinked`, beside `bin`. The older engines are built that way already.
PRELINKED = {"terraform-1.15.5": "terraform", "opentofu-1.11.5": "tofu", "terragrunt-1.0.6": "terragrunt"}


def is_current(name: str, pins: list[str]) -> bool:
    """Tell whether the pins are installed, clearing away a stale or half-made prefix if not."""
    marker = TOOLS / name / ".pins"
    if marker.exists() and marker.read_text().split() == pins:
        return True
    print(f"installing {' '.join(pins)}", flush=True)
    shutil.rmtree(TOOLS / name, ignore_errors=True)
    return False


def mark_current(name: str, pins: list[str]) -> None:
    (TOOLS / name).mkdir(exist_ok=True)
    (TOOLS / name / ".pins").write_text("\n".join(pins))


async def install_conda(name: str, pins: list[str]) -> None:
    if is_current(name, pins):
        return
    records = await rattler.solve(["conda-forge"], pins, virtual_packages=rattler.VirtualPackage.detect())
    records = [record for record in records if record.name.normalized not in UNUSED_DEPENDENCIES.get(name, [])]
    await rattler.install(records, target_prefix=TOOLS / name, show_progress=False)
    mark_current(name, pins)


def uv(*arguments: "str | Path") -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def install_pypi(name: str, python: str, pins: list[str]) -> None:
    if is_current(name, pins):
        return
    uv("venv", "--python", TOOLS / python / "bin/python", TOOLS / name)
    uv("pip", "install", "--python", TOOLS / name, *pins)
    mark_current(name, pins)


def add_community_package() -> None:
    # The marker is inside the environment, so that it goes when the environment is made anew.
    marker = "ansible/community"
    if is_current(marker, [COMMUNITY_PACKAGE]):
        return
    uv("pip", "install", "--no-deps", "--python", TOOLS / "ansible", COMMUNITY_PACKAGE)
    mark_current(marker, [COMMUNITY_PACKAGE])


def pin_of(source: Path) -> str:
    """Changes when the file does, so that what was made with it is made again."""
    return f"{source.name}={hashlib.sha256(source.read_bytes()).hexdigest()[:12]}"


def add_prelinked_copy(name: str, program: str) -> None:
    folder, pins = f"{name}/prelinked", [pin_of(Path(prelink.__file__))]
    if is_current(folder, pins):
        return
    original, copy = TOOLS / name / "bin" / program, TOOLS / folder / program
    copy.parent.mkdir()
    # The engine tests also run on macOS, whose executables have another format.
    copy.write_bytes(prelink.prelinked(original) if sys.platform == "linux" else original.read_bytes())
    copy.chmod(0o755)
    mark_current(folder, pins)


def build_sshd_account() -> None:
    source = ROOT / "tools/sshd_account.c"
    pins = [pin_of(source)]
    if is_current("sshd-account", pins):
        return
    (TOOLS / "sshd-account").mkdir()
    subprocess.run(["cc", "-Wall", "-shared", "-fPIC", "-o", TOOLS / "sshd-account/preload.so", source], check=True)
    mark_current("sshd-account", pins)


def link(path: Path, target: Path) -> None:
    if path.is_symlink() and path.readlink() == target:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def build_mirror() -> None:
    """Gather every provider into one filesystem mirror that both engines read."""
    for platform in TOOLS.glob("*/plugins/registry.terraform.io/hashicorp/*/*/*"):
        is_acme_only = platform.relative_to(TOOLS).parts[0] in ACME_ONLY
        hashicorp = ["registry.terraform.io/hashicorp", "registry.opentofu.org/hashicorp"]
        for namespace in ["example.com/acme"] if is_acme_only else hashicorp:
            link(MIRROR / namespace / Path(*platform.parts[-3:]), platform)
    # Stands in for a provider from outside the hashicorp namespace.
    for platform in MIRROR.glob("registry.terraform.io/hashicorp/null/*/*"):
        link(MIRROR / "example.com/acme/null" / Path(*platform.parts[-2:]), platform)
    (TOOLS / "terraformrc").write_text(
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{MIRROR}"\n  }}\n}}\n'
    )


async def main(groups: list[str]) -> None:
    for group in groups:
        for name, pins in CONDA[group].items():
            await install_conda(name, pins)
            if name in PRELINKED:
                add_prelinked_copy(name, PRELINKED[name])
        for name, (python, pins) in PYPI.get(group, {}).items():
            install_pypi(name, python, pins)
    if "test" in groups:
        add_community_package()
        build_sshd_account()
        link(TOOLS / "bin/tofu", TOOLS / "opentofu-1.11.5/bin/tofu")
    build_mirror()
    link(TOOLS / "bin/terraform", TOOLS / "terraform-1.15.5/bin/terraform")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
