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
from axdup.model.rule import LOSSLESS_KINDS, PHOTO_RULE_KINDS, VIDEO_RULE_KINDS


@dataclass(frozen=True)
class Request:
    """What a user asks of a clean."""

    report: Report | str | None = None  # or the path of one; by default, the latest scan
    action: str = DEFAULT_ACTION
    quarantine: str | None = None  # the folder to put the quarantine in
    only: tuple[str, ...] = ()
    similar: bool = False  # whether the rule removes lesser versions of photos
    videos: bool = False  # and of videos
    lossless: bool = False  # but only those with their keeper's very pixels or streams
    carry: bool = False  # whether what only a lesser file has is first taken to its keeper

    def __post_init__(self) -> None:
        """Refuses what can be refused without the report."""
        if self.action not in ACTIONS:
            raise AxdupError(f"There is no action {self.action!r}. Use {', '.join(ACTIONS)}.")
        if self.quarantine and self.action != "quarantine":
            raise AxdupError("--quarantine goes with the quarantine action only.")
        if self.lossless and not (self.similar or self.videos):
            raise AxdupError("--lossless goes with --similar or --videos.")
        if self.similar:
            require("similar", "--similar")
        if self.videos:
            require("video", "--videos")

    @property
    def kinds(self) -> frozenset[str]:
        """The kinds of version that the rule is asked to remove."""
        kinds = frozenset[str]()
        if self.similar:
            kinds |= PHOTO_RULE_KINDS
        if self.videos:
            kinds |= VIDEO_RULE_KINDS
        return kinds & LOSSLESS_KINDS if self.lossless else kinds


def resolve(request: Request, report: Report) -> Request:
    """The request with this report, and with its paths as the disk spells them."""
    return replace(
        request,
        report=report,
        quarantine=_resolve_quarantine(request.quarantine, report) if request.quarantine else None,
        only=tuple(_resolve_only(typed, report) for typed in request.only),
    )


def _resolve_quarantine(typed: str, report: Report) -> str:
    folder = true_path(typed)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise AxdupError(f"--quarantine {quote(folder)} is not a folder.")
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
