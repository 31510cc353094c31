"""The routes that sum up the work: its totals and its piles."""

from collections import defaultdict
from dataclasses import dataclass

from bottle import request

from axdup.display import counted, quote, size
from axdup.model.pictures import KINDS
from axdup.model.report import RELATED_KINDS
from axdup.model.videos import VIDEO_KINDS
from axdup.review.piles import piles
from axdup.review.review import Review
from axdup.review.totals import Totals
from axdup.web.routing import Routes, Served, View, whole_number

_SKIPPED = 500
PATIENCE = 0.2  # seconds. If the bytes take longer to count, the page asks again

routes = Routes()


@dataclass
class _Bytes:
    ready: int = 0  # a clean would take them
    waiting: int = 0  # for a choice

    @property
    def total(self) -> int:
        return self.ready + self.waiting


@routes.get("/overview")
def overview(served: Served) -> View:
    """With `wait`, in milliseconds, it answers by then, and may have more to count."""
    seconds = whole_number("wait") / 1000 if "wait" in request.query else float("inf")
    return overview_of(served.review, served.totals, seconds)


def overview_of(review: Review, totals: Totals, seconds: float = float("inf")) -> View:
    sizes, uncounted = totals.sums(seconds)
    kinds: dict[str, _Bytes] = defaultdict(_Bytes)
    for share, count in sizes.items():
        if share.ready:
            kinds[share.kind].ready += count
        else:
            kinds[share.kind].waiting += count
    versions = sum(count for share, count in sizes.items() if share.version)
    report = review.report
    in_order = "exact", *KINDS, *VIDEO_KINDS, *RELATED_KINDS
    present = [kind for kind in in_order if kind in totals.kinds]
    waiting = sum(kinds[kind].waiting for kind in present)
    return {
        "roots": [quote(root) for root in report.roots],
        "scanned": f"{counted(report.stats.files, 'file')}, {size(report.stats.bytes)}",
        "groups": len(review.groups),
        "decided": sum(outcome.status != "open" for outcome in review.outcomes),
        "ready": size(sum(kinds[kind].ready for kind in present)),
        "open": size(waiting) if waiting else None,
        "versions": size(versions) if versions else None,
        "uncounted": uncounted,
        "kinds": [{**_bar(kind, kinds[kind]), "filter": {"kind": kind}} for kind in present],
        "skipped": len(report.skipped),
        "skips": [
            f"{quote(item.path)}: {quote(item.reason)}" for item in report.skipped[:_SKIPPED]
        ],
        "clean": {"name": review.last_clean.name} if review.last_clean else None,
    }


def _bar(name: str, amount: _Bytes) -> View:
    return {
        "name": name,
        "ready": amount.ready,
        "open": amount.waiting,
        "size": size(amount.total),
    }


@routes.get("/piles")
def list_piles(served: Served) -> View:
    is_counting = bool(served.totals.count(PATIENCE))
    views = [
        {**pile._asdict(), "size": size(pile.size), "safe": pile.is_safe}
        for pile in piles(served.review, served.totals)
    ]
    return {"piles": views, "counting": is_counting}
