"""What a port to another system would have to change is all in `fs`."""

import ast
import re
from pathlib import Path

import pytest

import axdup

PACKAGE = Path(axdup.__file__).parent
MODULES = {"ctypes", "fcntl", "resource"}
CALLS = re.compile(
    r"(get|set|list|remove)xattr|posix_fa\w+|sched_\w+|madvise|MADV_\w+|statvfs|sync|fdatasync"
    r"|O_(DIRECT|TMPFILE|PATH|NOATIME)|SEEK_(HOLE|DATA)|(memfd|pidfd)_\w+|copy_file_range|splice"
)
HINTS = re.compile("|".join([*MODULES, CALLS.pattern, "libc", "/proc/", "/sys/"]))


def linux_calls(source):
    if not HINTS.search(source):  # which spares parsing most files
        return
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from MODULES & {x.name.partition(".")[0] for x in names}
            case ast.ImportFrom(module) if module in MODULES:
                yield module
            case ast.ImportFrom("axdup.fs.system", names):
                yield from (x.name for x in names if x.name == "libc")
            case ast.ImportFrom("os" | "mmap", names):
                yield from (x.name for x in names if CALLS.fullmatch(x.name))
            case ast.Attribute(ast.Name("os" | "mmap"), name) if CALLS.fullmatch(name):
                yield name
            case ast.Constant(str(text)) if text.startswith(("/proc/", "/sys/")):
                yield text


@pytest.mark.parametrize(
    "source",
    ["import fcntl", "from ctypes import CDLL", "os.getxattr(a, b)", "open(f'/proc/{n}/stat')"],
)
def test_such_a_call_is_noticed(source):
    assert list(linux_calls(source))


def test_every_call_that_is_particular_to_linux_is_in_fs():
    paths = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "fs" not in path.parents]
    found = {(path, call) for path in paths for call in linux_calls(path.read_text())}
    assert not found
