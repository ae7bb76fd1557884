"""Points programs and libraries at the older forms of two symbols of libstdc++.

Abseil and the benchmark library come built, and ask for versions that GCC 8's library lacks.
"""

import pathlib
import sys

# Too long an array then throws the base class. The other symbol is condition_variable::wait, whose
# older form cannot be cancelled.
NAMES = {b"_ZSt28__throw_bad_array_new_lengthv": b"_ZSt17__throw_bad_allocv"}
VERSIONS = {b"GLIBCXX_3.4.29": b"GLIBCXX_3.4", b"GLIBCXX_3.4.30": b"GLIBCXX_3.4.11"}


def need_of(version: bytes) -> bytes:
    """How an Elf64_Vernaux begins: with the ELF hash of its version's name, and no flags."""
    value = 0
    for byte in version:
        value = (value << 4) + byte
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value.to_bytes(4, "little") + bytes(2)


def rewritten(binary: bytes) -> bytes:
    """`binary` with the older symbols, and every byte in its place."""
    for new, old in VERSIONS.items():
        if binary.count(need_of(new)) != binary.count(new + b"\0"):
            raise ValueError(f"{new!r} is needed in an unexpected way")
        binary = binary.replace(need_of(new), need_of(old))
    for new, old in (NAMES | VERSIONS).items():
        binary = binary.replace(new + b"\0", old.ljust(len(new) + 1, b"\0"))
    return binary


if __name__ == "__main__":
    for path in map(pathlib.Path, sys.argv[1:]):
        path.write_bytes(rewritten(path.read_bytes()))
