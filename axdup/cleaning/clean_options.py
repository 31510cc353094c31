"""What a user asks of a clean, checked."""

import os
from dataclasses import dataclass, replace

from axdup.catalogue.disk_landmarks import places_now
from axdup.display import quote
from axdup.fs.errors import reason
from axdup.fs.spelling import true_path
from axdup.model.errors import AxdupError
from axdup.model.extras import require
from axdup.model.paths import is_within
from axdup.model.plan import ACTIONS, DEFAULT_ACTION
from axdup.model.report import Report
from axdup.model.rule import COVERED
from axdup.model.videos import VIDEO_KINDS


@dataclass(frozen=True)
class Request:
    """What a user asks of a clean."""

    report: Report | str | None = None  # or the path of one; by default, the latest scan
    action: str = DEFAULT_ACTION
    to: str | None = None  # the folder to put the quarantine in
    only: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()  # the kinds up to which the rule removes lesser versions
    carry: bool = False  # whether what only a lesser file has is first taken to its keeper

    def __post_init__(self) -> None:
        """Refuses what can be refused without the report."""
        if self.action not in ACTIONS:
            raise AxdupError(f"There is no action {self.action!r}. Use {', '.join(ACTIONS)}.")
        if self.to and self.action != "quarantine":
            raise AxdupError("--to goes with the quarantine action only.")
        for kind in self.versions:
            if kind not in COVERED:
                raise AxdupError(f"--versions cannot be {kind!r}. Use {' or '.join(COVERED)}.")
            if kind in VIDEO_KINDS:
                require("video", f"--versions {kind}")
            else:
                require("similar", "--versions")


def resolve(request: Request, report: Report) -> Request:
    """The request with this report, and with its paths as the disk spells them."""
    return replace(
        request,
        report=report,
        to=_resolve_to(request.to, report) if request.to else None,
        only=tuple(_resolve_only(typed, report) for typed in request.only),
    )


def _resolve_to(typed: str, report: Report) -> str:
    folder = true_path(typed)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise AxdupError(f"--to {quote(folder)} is not a folder.")
    if why := places_now(report.roots, report.references).of_folder(folder).why_closed:
        raise AxdupError(f"The quarantine cannot be {why}: {quote(folder)}.")
    return folder


def _resolve_only(typed: str, report: Report) -> str:
    try:
        os.stat(typed)
    except OSError as error:
        raise AxdupError(f"--only {quote(typed) or repr('')}: {reason(error)}.") from None
    path = true_path(typed)
    if not any(is_within(path, root) or is_within(root, path) for root in report.roots):
        roots = ", ".join(map(quote, report.roots))
        raise AxdupError(f"--only {quote(path)} is outside what was scanned: {roots}.")
    return path
