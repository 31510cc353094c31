"""Cleaning, as Python functions. Each waits while another command uses the state folder."""

import os
from collections.abc import Iterable
from datetime import timedelta

from axdup.catalogue.state_folder import State
from axdup.cleaning import clean as cleaning
from axdup.importing.import_result import Imported
from axdup.model.arguments import StrPath, as_paths, as_strings
from axdup.model.cleaning import Cleaned, Plan, Purged, Undone
from axdup.model.durations import as_duration
from axdup.model.plan import DEFAULT_ACTION, Request
from axdup.model.report import Report
from axdup.undoing import purge as purging
from axdup.undoing import undo as undoing


def plan(
    report: Report | StrPath | None = None,
    *,
    action: str = DEFAULT_ACTION,
    to: StrPath | None = None,
    only: StrPath | Iterable[StrPath] = (),
    versions: str | Iterable[str] | None = None,
    carry: bool = False,
    state: StrPath | None = None,
) -> Plan:
    """Say what `axdup clean` would do. This changes no file.

    `report` is a report, or the path of one in JSON. By default it is the latest scan.
    `versions` is a kind such as "same-photo", or several, as for `--versions`.
    """
    request = Request(
        report=report if report is None or isinstance(report, Report) else os.fsdecode(report),
        action=action,
        to=None if to is None else os.fsdecode(to),
        only=as_paths(only),
        versions=as_strings(versions or ()),
        carry=carry,
    )
    return cleaning.plan_for_later(State(state), request)


def apply(plan: Plan) -> Cleaned:
    """Carry out a plan, in the state folder that it was made in.

    The plan is made again first, and only operations that are in both are done. So you can take
    operations out of a plan, but one that you add, or that is no longer safe, ends in `skipped`.
    """
    return cleaning.apply(plan)


def undo(
    clean: Cleaned | Imported | str | None = None,
    *,
    from_keepers: bool = False,
    state: StrPath | None = None,
) -> Undone:
    """Reverse a clean, as `axdup undo` does.

    `clean` is what `apply` or `import_files` returned, or a name from `axdup history`. By default
    it is the last clean or import that is not undone. It may also be the path of a quarantine.
    """
    if isinstance(clean, Cleaned | Imported):
        given = State(state) if state else None
        return undoing.undo_cleaned(clean, given, from_keepers=from_keepers)
    return undoing.undo(State(state), clean, from_keepers=from_keepers)


def purge(
    quarantine: StrPath | None = None,
    *,
    apply: bool = False,
    reviewed: bool = False,
    older_than: str | timedelta | None = None,
    state: StrPath | None = None,
) -> Purged:
    """Empty the quarantine, as `axdup purge` does. Without `apply`, only say what would go.

    `older_than`, such as "30d", spares what was quarantined more recently. `quarantine` is
    the path of the only one to purge, which needs no journal.
    """
    age = None if older_than is None else as_duration(older_than)
    path = None if quarantine is None else os.fspath(quarantine)
    return purging.purge(State(state), apply=apply, reviewed=reviewed, older_than=age, path=path)
