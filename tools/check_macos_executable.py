"""Check what can be checked of a macOS executable without running it: `check_macos_executable.py FILE MACHINE`.

Prints the oldest macOS that it runs on. The layouts are those of Apple's mach-o/loader.h and cs_blobs.h.
"""

import hashlib
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

MACH_O_64, EXECUTABLE = 0xFEEDFACF, 2
CPU_TYPES = {"x86_64": 0x01000007, "arm64": 0x0100000C}
HEADER_SIZE = 32
LOAD_LIBRARY = (0x0C, 0x80000018, 0x8000001F)
CODE_SIGNATURE, BUILD_VERSION = 0x1D, 0x32
CODE_DIRECTORY = 0xFADE0C02
# Every Mac has these.
SYSTEM_LIBRARIES = {"/usr/lib/libSystem.B.dylib", "/usr/lib/libiconv.2.dylib", "/usr/lib/libcharset.1.dylib"}


def load_commands(file: bytes) -> Iterator[tuple[int, bytes]]:
    (count,), start = struct.unpack_from("<I", file, 16), HEADER_SIZE
    for _ in range(count):
        kind, size = struct.unpack_from("<II", file, start)
        yield kind, file[start : start + size]
        start += size


def library_of(command: bytes) -> str:
    (name_start,) = struct.unpack_from("<I", command, 8)
    return command[name_start:].partition(b"\0")[0].decode()


def is_signed(file: bytes, command: bytes) -> bool:
    """Whether the signature has the digest of every page before it. Stripping a signed file would spoil that."""
    (signature,) = struct.unpack_from("<I", command, 8)
    (first_blob,) = struct.unpack_from(">I", file, signature + 16)
    directory = file[signature + first_blob :]
    magic, digests_start, signed_length, page_bits = struct.unpack_from(">I12xI12xI3xB", directory)
    starts = range(0, signed_length, 1 << page_bits)
    pages = (file[start : min(start + starts.step, signed_length)] for start in starts)
    digests = b"".join(hashlib.sha256(page).digest() for page in pages)
    return bool(magic == CODE_DIRECTORY and signed_length == signature) and directory.startswith(digests, digests_start)


def check(file: bytes, machine: str) -> str:
    if struct.unpack_from("<II4xI", file) != (MACH_O_64, CPU_TYPES[machine], EXECUTABLE):
        sys.exit(f"it is not a Mach-O executable for {machine}")
    libraries = {library_of(command) for kind, command in load_commands(file) if kind in LOAD_LIBRARY}
    if not libraries or not libraries <= SYSTEM_LIBRARIES:
        sys.exit(f"it links other libraries than the system's: {sorted(libraries)}")
    commands = dict(load_commands(file))
    # Apple silicon kills an executable that has no valid signature. Intel Macs need none.
    if machine == "arm64" and not (CODE_SIGNATURE in commands and is_signed(file, commands[CODE_SIGNATURE])):
        sys.exit("it has no valid signature")
    minor, major = struct.unpack_from("<BH", commands[BUILD_VERSION], 13)
    return f"{major}.{minor}"


if __name__ == "__main__":
    print(check(Path(sys.argv[1]).read_bytes(), sys.argv[2]))
