"""The ExAx project: build scripts (`build*.py`) and methods (`a_*.py`).

ExAx rebuilds a job when its method changes, but does not follow imports. So `axdup.b3` has the
checksums of axdup's code, and a method that imports any of it names that file in `depend_extra`.
"""

from pathlib import Path

from axdup.engine.sources import write_checksums

write_checksums(Path(__file__).with_name("axdup.b3"))
