"""The table that drops repeats before they are sorted."""

import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axdup.fs.system import scratch
from axdup.lines import dedup
from axdup.lines.budget import Budget
from axdup.lines.kernel import IS_COMPILED
from axdup.lines.options import LineOptions
from axdup.lines.output import Destination
from axdup.lines.seen import Seen

line = st.lists(st.sampled_from([b"\0", b"a", b"\xff", b"https://x.org/"]), max_size=4).map(
    b"".join
)


@pytest.mark.skipif(not IS_COMPILED and not os.environ.get("CI"), reason="needs a C compiler")
@settings(max_examples=30)
@given(st.lists(line, min_size=1, max_size=80), st.sampled_from([1, 600, 10**6]))
def test_the_table_of_seen_lines_drops_only_repeats(lines, working):
    seen = Seen(LineOptions().layout, Budget.dividing(working, 1, True))
    data, block = b"\n".join([*lines, b""]), scratch(2**16)
    block.write(data)
    size, dropped = seen.drop_from(block, len(data))
    kept = block[:size].split(b"\n")[:-1]
    assert len(kept) + dropped == len(lines)
    assert list(dict.fromkeys(kept)) == list(dict.fromkeys(lines))
    assert working < 10**6 or len(kept) == len(set(lines))


@pytest.mark.parametrize("different", [5000, 15_000, 10**6], ids=["fit", "half fit", "given up"])
def test_threads_share_the_table_of_seen_lines(tmp_path, different):
    rng = random.Random(0)
    lines = [b"%070d\n" % rng.randrange(different) for _ in range(60_000)]
    (tmp_path / "in").write_bytes(b"".join(lines))
    out, options = tmp_path / "out", LineOptions(tmp_dir=str(tmp_path))
    budget = Budget.dividing(10**6, 4, IS_COMPILED)
    counts = dedup.run([str(tmp_path / "in")], Destination(str(out)), options, [].append, budget)
    assert (out.read_bytes(), counts.read) == (b"".join(sorted(set(lines))), len(lines))
