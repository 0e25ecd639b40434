"""Install pinned tools into .tools/: `install.py GROUP...`, where a group is demo, test or dist."""

import asyncio
import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
MIRROR = TOOLS / "mirror"

# One prefix per entry, so that versions of one package can stand side by side.
CONDA: dict[str, dict[str, list[str]]] = {
    "demo": {
        "python": ["python=3.11"],
        "terraform-1.15.5": ["terraform=1.15.5"],
        "opentofu-1.11.5": ["opentofu=1.11.5"],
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
        "terragrunt-1.0.6": ["terragrunt=1.0.6"],
        "aws-4.39.0": ["terraform-provider-aws=4.39.0"],
        "aws-6.46.0": ["terraform-provider-aws=6.46.0"],
        "openssh": ["openssh=9.9p1"],
        "shellcheck": ["shellcheck=0.11.0"],
        "qemu": ["qemu-execve-aarch64"],
    },
    "dist": {
        "cross": [
            "rust=1.94.0",
            "rust-std-aarch64-unknown-linux-gnu=1.94.0",
            "rust-std-aarch64-apple-darwin=1.94.0",
            "gcc_impl_linux-aarch64=14.3.0",
            "sysroot_linux-aarch64=2.28",
            "sysroot_linux-64=2.28",
        ],
    },
}

# Virtual environment: (the conda prefix whose Python it uses, requirements).
PYPI: dict[str, dict[str, tuple[str, list[str]]]] = {
    "demo": {
        "ansible": ("python", ["ansible==12.3.0", "ansible-core==2.19.15"]),
    },
    "test": {
        "ansible-2.13": ("python-3.10", ["ansible-core==2.13.13"]),
        "ansible-2.15": ("python-3.10", ["ansible-core==2.15.13"]),
        "moto": ("python", ["moto[server]==5.2.7"]),
        "lint": (
            "python",
            [
                "ansible-core==2.19.15",
                "ansible-lint==26.11.0",
                "molecule==26.11.0",
                "mypy==2.5.0",
                "py-rattler==0.30.0",
                "ruff==0.17.8",
                "yamllint==1.38.0",
            ],
        ),
    },
    "dist": {},
}


def is_current(name: str, pins: list[str]) -> bool:
    """Tell whether the pins are installed, clearing away a stale or half-made prefix if not."""
    marker = TOOLS / name / ".pins"
    if marker.exists() and marker.read_text().split() == pins:
        return True
    print(f"installing {' '.join(pins)}", flush=True)
    shutil.rmtree(TOOLS / name, ignore_errors=True)
    return False


def mark_current(name: str, pins: list[str]) -> None:
    (TOOLS / name / ".pins").write_text("\n".join(pins))


async def install_conda(name: str, pins: list[str]) -> None:
    if is_current(name, pins):
        return
    records = await rattler.solve(["conda-forge"], pins, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=TOOLS / name, show_progress=False)
    mark_current(name, pins)


def install_pypi(name: str, python: str, pins: list[str]) -> None:
    if is_current(name, pins):
        return
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", TOOLS / python / "bin/python", TOOLS / name], check=True)
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", TOOLS / name, *pins], check=True)
    mark_current(name, pins)


def link(path: Path, target: Path) -> None:
    if path.is_symlink() and path.readlink() == target:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def build_mirror() -> None:
    """Gather every provider into one filesystem mirror that both engines read."""
    for platform in TOOLS.glob("*/plugins/registry.terraform.io/hashicorp/*/*/*"):
        for registry in ("registry.terraform.io", "registry.opentofu.org"):
            link(MIRROR / registry / "hashicorp" / Path(*platform.parts[-3:]), platform)
    # Stands in for a provider from outside the hashicorp namespace.
    for platform in MIRROR.glob("registry.terraform.io/hashicorp/null/*/*"):
        link(MIRROR / "example.com/acme/null" / Path(*platform.parts[-2:]), platform)
    (TOOLS / "terraformrc").write_text(
        f'provider_installation {{\n  filesystem_mirror {{\n    path = "{MIRROR}"\n  }}\n}}\n'
    )


def prepare_for_sshd() -> None:
    """Run by root, as in a container, sshd needs an account and a folder to drop its privileges into."""
    if os.geteuid() != 0:
        return
    Path("/var/empty").mkdir(mode=0o755, exist_ok=True)
    if not any(account.pw_name == "sshd" for account in pwd.getpwall()):
        subprocess.run(["useradd", "--system", "--home-dir", "/var/empty", "--shell", "/bin/false", "sshd"], check=True)


async def main(groups: list[str]) -> None:
    for group in groups:
        for name, pins in CONDA[group].items():
            await install_conda(name, pins)
        for name, (python, pins) in PYPI[group].items():
            install_pypi(name, python, pins)
    if "test" in groups:
        prepare_for_sshd()
    build_mirror()
    link(TOOLS / "bin/terraform", TOOLS / "terraform-1.15.5/bin/terraform")
    link(TOOLS / "bin/tofu", TOOLS / "opentofu-1.11.5/bin/tofu")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
