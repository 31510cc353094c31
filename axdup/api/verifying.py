"""`axdup verify`, as a Python function."""

from collections.abc import Iterable
from datetime import timedelta

from axdup.backups import verify as verifying
from axdup.backups.verify_records import Verification
from axdup.catalogue.state_folder import State
from axdup.model.arguments import StrPath
from axdup.model.durations import as_duration


def verify(
    names: str | Iterable[str] = (),
    *,
    older_than: str | timedelta | None = None,
    duration: str | timedelta | None = None,
    repair: bool = False,
    apply: bool = False,
    readers: int = verifying.DEFAULT_READERS,
    state: StrPath | None = None,
) -> Verification:
    """Read drives again, as `axdup verify` does. `duration` is its `--for`."""
    return verifying.verify(
        State(state),
        [names] if isinstance(names, str) else list(names),
        older_than=None if older_than is None else as_duration(older_than),
        duration=None if duration is None else as_duration(duration),
        repair=repair,
        apply=apply,
        readers=readers,
    )
