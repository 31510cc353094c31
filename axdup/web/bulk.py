"""The routes that show a choice in bulk, and then apply just that."""

import os
from collections import Counter
from collections.abc import Iterable

from bottle import HTTPError

from axdup.app.bulk import BY_HAND, DISTINCT, Bulk, Proposal
from axdup.app.folder_pairs import other_side
from axdup.app.review import key_of
from axdup.app.selecting import selected
from axdup.model.display import quote, size
from axdup.model.errors import AxdupError
from axdup.model.filetypes import is_picture, is_video
from axdup.model.paths import with_parents
from axdup.model.review import Outcome
from axdup.web.deciding import step_view
from axdup.web.routing import Route, Served, View, field, filters

_FOLDERS = 6
_SAMPLE_GROUPS = 6
_SAMPLE_FILES = 4


class InBulk:
    def __init__(self, served: Served) -> None:
        self._served, self._review = served, served.review

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/bulk/folders", self.folders),
            Route("POST", "/bulk/preview", self.preview),
            Route("POST", "/bulk", self.apply),
        ]

    def folders(self) -> View:
        """Those in which most of the selected groups have a file."""
        counts: Counter[str] = Counter()
        for number in selected(self._review, filters()):
            counts.update({os.path.dirname(f.path) for f in self._review.groups[number].files})
        most = sorted(counts, key=lambda folder: (-counts[folder], folder))[:_FOLDERS]
        return {"folders": [quote(folder) for folder in most]}

    def preview(self) -> View:
        with self._served.changing:
            bulk, proposal = self._proposed()
            after = {number: bulk.outcome(proposal, number) for number in proposal.changes}
            before = {number: self._review.outcomes[number] for number in after}
        numbers = list(after)
        # From the first to the last, so that it is not only the largest that are looked at.
        count = min(len(numbers), _SAMPLE_GROUPS)
        sample = [numbers[n * len(numbers) // count] for n in range(count)]
        return {
            "key": proposal.key,
            "groups": len(numbers),
            "before": self._total((n, o.going | o.by_rule) for n, o in before.items()),
            "after": self._total((n, o.going | o.by_rule) for n, o in after.items()),
            "by_rule": self._total((n, o.by_rule) for n, o in after.items()),
            "open": sum(outcome.status == "open" for outcome in after.values()),
            "left": [{"reason": why, "groups": n} for why, n in proposal.left.most_common()],
            "standing": proposal.overridden + proposal.left[BY_HAND] + proposal.left[DISTINCT],
            "sample": [self._files(number, after[number]) for number in sample],
        }

    def apply(self) -> View:
        with self._served.changing:
            bulk, proposal = self._proposed()
            if proposal.key != field("key", str):
                raise AxdupError("The groups have changed since they were shown. Look again.")
            return {"step": step_view(bulk.apply(proposal))}

    def _proposed(self) -> tuple[Bulk, Proposal]:
        folder = self._folder(field("folder", str))
        over, override = other_side(self._review, filters().pair, folder), field("override", bool)
        bulk = Bulk(self._review, field("action", str), folder, override=override, over=over)
        return bulk, bulk.propose(selected(self._review, filters()))

    def _folder(self, shown: str) -> str:
        """The page knows a folder as it shows it, which for an odd name is quoted."""
        if not shown:
            return ""
        direct = {os.path.dirname(f.path) for group in self._review.groups for f in group.files}
        folders = {above for folder in direct for above in with_parents(folder)}
        if shown in folders:
            return shown
        if not (found := next((folder for folder in folders if quote(folder) == shown), None)):
            raise HTTPError(404, "No duplicate lies in that folder.")
        return found

    def _total(self, going: Iterable[tuple[int, frozenset[int]]]) -> View:
        groups = self._review.groups
        files = [groups[number].files[place] for number, places in going for place in places]
        total = sum(file.size for file in files if not file.link_of)
        return {"files": len(files), "bytes": total, "size": size(total)}

    def _files(self, number: int, outcome: Outcome) -> list[View]:
        review = self._review
        group, leaving = review.groups[number], outcome.going | outcome.by_rule
        places = sorted(
            review.places(number), key=lambda n: (n != outcome.keeper, n not in leaving)
        )
        views: list[View] = []
        for place in places[:_SAMPLE_FILES]:
            path = review.path(number, place)
            picture = f"{key_of(group)}/{0 if group.kind == 'exact' else place}"
            fate = "rule" if place in outcome.by_rule else "remove" if place in leaving else "keep"
            shown = picture if is_picture(path) or is_video(path) else None
            views.append({"path": quote(path), "fate": fate, "picture": shown})
        return views
