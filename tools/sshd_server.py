"""Serve SSH on a free loopback port until standard input closes: `sshd_server.py FOLDER [SSHD_FLAG...]`.

Writes keys to FOLDER, and an inventory, ssh.yml, with the host `remote`. Prints `ready` once it listens.
The server has no privileges and needs no account, whoever starts it: see sshd_account.c.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"

# From linux/prctl.h and linux/securebits.h.
PR_SET_SECUREBITS = 28
SECBIT_NOROOT = 1
SECBIT_NOROOT_LOCKED = 2


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_settings(folder: Path, port: int) -> None:
    for key in ("host_key", "user_key"):
        subprocess.run([TOOLS / "openssh/bin/ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    engine_environment = {
        "TF_CLI_CONFIG_FILE": TOOLS / "terraformrc",
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "TMPDIR": os.environ.get("TMPDIR", "/tmp"),
        # Keeps the account's own start-up files out of every command.
        "HOME": folder,
    }
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        "PerSourcePenalties no\nSubsystem sftp internal-sftp\n"
        f"SetEnv {' '.join(f'{name}={value}' for name, value in engine_environment.items())}\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
    host = {
        "ansible_host": "127.0.0.1",
        "ansible_port": port,
        "ansible_user": "tester",
        "ansible_private_key_file": str(folder / "user_key"),
        "ansible_remote_tmp": str(folder / "remote_tmp"),
        "ansible_ssh_common_args": f"-F none -o UserKnownHostsFile={folder}/known_hosts -o IdentitiesOnly=yes",
        **{f"ansible_{name}_executable": str(TOOLS / "openssh/bin" / name) for name in ("ssh", "sftp", "scp")},
    }
    (folder / "ssh.yml").write_text(json.dumps({"all": {"hosts": {"remote": host}}}))


def give_up_root_privileges() -> None:
    """Start all further programs without capabilities.

    They keep root's user ID, and with it root's own files: as another user they could not reach a checkout in /root.
    """
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(PR_SET_SECUREBITS, ctypes.c_ulong(SECBIT_NOROOT | SECBIT_NOROOT_LOCKED)) != 0:
        sys.exit(f"cannot give up root's privileges: {os.strerror(ctypes.get_errno())}")


def serve(folder: Path, flags: list[str]) -> None:
    port = free_port()
    write_settings(folder, port)
    if os.geteuid() == 0:
        give_up_root_privileges()
    with subprocess.Popen(
        [TOOLS / "openssh/bin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "sshd.log", *flags],
        env={"LD_PRELOAD": str(TOOLS / "sshd-account/preload.so"), "HOME": str(folder)},
    ) as sshd:
        while not is_listening(port):
            if sshd.poll() is not None:
                sys.exit((folder / "sshd.log").read_text())
            time.sleep(0.02)
        print("ready", flush=True)
        sys.stdin.read()
        sshd.terminate()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2:])
