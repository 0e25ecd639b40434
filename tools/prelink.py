"""Make a copy of an engine that starts sooner, for the tests, which start engines some ten thousand times.

conda-forge builds its newer Go programs to run at any address. So at each start the system's loader corrects half a
million pointers in them, which is a quarter of the time of a small plan. The copy has those pointers filled in for one
address, as in the older engines. Its instructions are the same, byte for byte.

The file format is that of `man 5 elf`, whose names are used here. pyelftools cannot open these programs, because their
section headers are damaged. Nothing that runs a program reads those.
"""

import struct
from pathlib import Path
from typing import NamedTuple

# Places in the file's header.
E_TYPE, E_PHOFF, E_PHENTSIZE = 16, 32, 54

ET_EXEC = 2
PT_NULL, PT_LOAD, PT_DYNAMIC, PT_INTERP = 0, 1, 2, 3
DT_NEEDED, DT_RELA, DT_RELASZ = 1, 7, 8
R_X86_64_RELATIVE = 8


class Segment(NamedTuple):
    """A part of the file, and where it goes in memory."""

    kind: int
    offset: int
    address: int
    size: int


def prelinked(program: Path) -> bytearray:
    """The content of the copy. `program` must be for Linux on x86_64, and need no shared library."""
    content = bytearray(program.read_bytes())
    (first_header,) = struct.unpack_from("<Q", content, E_PHOFF)
    header_size, count = struct.unpack_from("<HH", content, E_PHENTSIZE)
    headers = [first_header + index * header_size for index in range(count)]
    segments = [Segment(*struct.unpack_from("<I4xQQ8xQ", content, header)) for header in headers]
    loaded = [segment for segment in segments if segment.kind == PT_LOAD]

    def offset_of(address: int) -> int:
        return next(part.offset + address - part.address for part in loaded if 0 <= address - part.address < part.size)

    (dynamic,) = (segment for segment in segments if segment.kind == PT_DYNAMIC)
    tags = dict(struct.iter_unpack("<QQ", content[dynamic.offset : dynamic.offset + dynamic.size]))
    if DT_NEEDED in tags:
        raise ValueError(f"{program} needs shared libraries, so it cannot do without the loader")
    table = offset_of(tags[DT_RELA])
    for address, kind, pointer in struct.iter_unpack("<QQQ", content[table : table + tags[DT_RELASZ]]):
        if kind != R_X86_64_RELATIVE:
            raise ValueError(f"{program} has a relocation of kind {kind}, which only the loader can apply")
        struct.pack_into("<Q", content, offset_of(address), pointer)

    # The kernel now puts the program at the addresses in its headers, and starts it with no loader.
    struct.pack_into("<H", content, E_TYPE, ET_EXEC)
    struct.pack_into("<I", content, headers[[segment.kind for segment in segments].index(PT_INTERP)], PT_NULL)
    return content
