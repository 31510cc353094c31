"""The routes that show a choice in bulk, and then apply just that."""

from bottle import request

from axdup.display import quote, size
from axdup.model.errors import AxdupError
from axdup.model.filetypes import is_picture, is_video
from axdup.review.bulk import BY_HAND, DISTINCT, Bulk, Proposal
from axdup.review.bulk_preview import Preview, Removed
from axdup.review.folder_pairs import other_side
from axdup.review.review import Review, key_of
from axdup.review.selection import selected
from axdup.web.choice_routes import step_view
from axdup.web.folder_routes import folder_named
from axdup.web.group_routes import from_the_root
from axdup.web.routing import Routes, Served, View, field, filters

_SAMPLE_FILES = 4
_PATIENCE = 1  # second

routes = Routes()


@routes.post("/bulk/preview")
def preview(served: Served) -> View:
    """With `inParts`, it may only tell how many groups are left to plan, and is asked again."""
    with served.worker.changing():
        _, proposal = _proposed(served)
        preview = proposal.preview = proposal.preview or Preview(served.review, proposal.changes)
    in_parts = request.json.get("inParts") is True
    unplanned = preview.compare(_PATIENCE) if in_parts else preview.compare()
    return {
        "key": proposal.key,
        "groups": len(preview.numbers),
        "left": [{"reason": why, "groups": n} for why, n in proposal.left.most_common()],
        "standing": proposal.overridden + proposal.left[BY_HAND] + proposal.left[DISTINCT],
        **({"unplanned": unplanned} if unplanned else _difference_view(preview)),
    }


@routes.post("/bulk")
def apply(served: Served) -> View:
    with served.worker.changing():
        bulk, proposal = _proposed(served)
        if proposal.key != field("key", str):
            raise AxdupError("The groups have changed since they were shown. Look again.")
        return {"step": step_view(bulk.apply(proposal))}


def _proposed(served: Served) -> tuple[Bulk, Proposal]:
    """The latest proposal serves again, unless a choice or a file has changed since."""
    review, wanted = served.review, filters()
    action, shown, override = field("action", str), field("folder", str), field("override", bool)
    asked = review.revision, wanted, action, shown, override
    if served.proposed:
        earlier, bulk, proposal = served.proposed
        if earlier == asked and proposal.files_are_as_seen():
            return bulk, proposal
    folder = folder_named(review, shown)
    over = other_side(review, wanted.pair, folder)
    bulk = Bulk(review, action, folder, override=override, over=over)
    proposal = bulk.propose(selected(review, wanted))
    served.proposed = asked, bulk, proposal
    return bulk, proposal


def _difference_view(preview: Preview) -> View:
    before, after, reversals = preview.removed_before, preview.removed_after, preview.reversals
    outcomes = preview.after.outcomes
    return {
        "changed": len(preview.changed),
        "unchanged": len(set(preview.numbers).difference(preview.changed)),
        "before": _removed_view(before, after),
        "after": _removed_view(after, before),
        "spared": preview.spared,
        "open": sum(outcomes[number].status == "open" for number in preview.numbers),
        "reversed": reversals.groups,
        "now_going": _example_view(reversals.now_going),
        "now_staying": _example_view(reversals.now_staying),
        "sample": [_sample_files(preview.after, number) for number in preview.sample()],
    }


def _removed_view(removed: Removed, other: Removed) -> View:
    files, total = removed.files, removed.size
    return {"files": files, "bytes": total, "size": size(total), "only": removed.more_than(other)}


def _example_view(paths: list[str]) -> View | None:
    return {"files": len(paths), "first": quote(paths[0])} if paths else None


def _sample_files(review: Review, number: int) -> list[View]:
    group, keeper = review.groups[number], review.outcomes[number].keeper
    [plan], against = review.savings.planned([number]), review.against(number)
    places = sorted(review.places(number), key=lambda n: (n != keeper, n not in against))
    views: list[View] = []
    for place in places[:_SAMPLE_FILES]:
        path, fate = review.path(number, place), review.fate(number, place, plan)
        picture = f"{key_of(group)}/{0 if group.kind == 'exact' else place}"
        views.append(
            {
                "path": quote(from_the_root(path, review.report.roots)),
                "fate": fate.name if fate.name in ("remove", "stays") else "keep",
                "reason": quote(fate.reason) if fate.name == "stays" and fate.reason else None,
                "trouble": review.trouble(number, place),
                "picture": picture if is_picture(path) or is_video(path) else None,
            }
        )
    return views
