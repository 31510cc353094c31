"""Plan, clean and undo from the page, with the code of `axdup clean` and `axdup undo`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from blake3 import blake3

from axdup.change import journal
from axdup.change.apply import apply
from axdup.change.prepare import plan_for
from axdup.change.recovery import recover
from axdup.change.undo import undo_named
from axdup.engine.state import State
from axdup.formats import plans
from axdup.model.display import counted, quote
from axdup.model.errors import AxdupError
from axdup.model.plan import Plan
from axdup.model.report import Report, Skipped

_LISTED = 500


class Cleaning:
    """Also the listener to the progress of a clean."""

    def __init__(self, report: Report, state: State) -> None:
        self._report, self._state = report, state
        self.done = self.total = 0

    def stage(self, name: str, total: int, unit: str) -> None:
        self.done, self.total = 0, total

    def advance(self, amount: int) -> None:
        self.done += amount

    def _locked(self) -> AbstractContextManager[State]:
        def refuse() -> None:
            raise AxdupError("Another axdup command is at work. Try again when it has finished.")

        return self._state.locked(refuse)

    def plan(self) -> dict[str, Any]:
        plan = plan_for(self._report, "quarantine", self._state)
        # Those first which have no exact copy, since they most need a second look.
        steps = sorted(plan.steps, key=lambda step: not step.reviewed)
        return {
            "key": _key(plan),
            "summary": plans.intention(plan),
            "files": len(steps),
            "roots": plans.root_lines(plan) if steps else [],
            "warnings": plans.warnings(plan)[:_LISTED],
            "versions": sum(bool(step.reviewed) for step in steps),
            "steps": [
                {"path": quote(s.path), "keeper": quote(s.keeper), "version": bool(s.reviewed)}
                for s in steps[:_LISTED]
            ],
            **_left(plan.skipped + plan.staying),
        }

    def apply(self, key: str) -> dict[str, Any]:
        """Only the very plan that was shown."""
        self.done = self.total = 0
        with self._locked(), self._state.explaining():
            recover(self._state.journals)
            plan = plan_for(self._report, "quarantine", self._state)
            if _key(plan) != key:
                raise AxdupError("The plan has changed since it was shown. Nothing was moved.")
            result = apply(plan, self._state.journals, None, self)
        left = result.skipped + result.staying + plan.skipped
        return {"summary": plans.outcome(plan, result), **_left(left)}

    def undo(self, name: str) -> dict[str, Any]:
        self.done = self.total = 0
        with self._locked():
            _, restored, skipped = undo_named(journal.load_all(self._state.journals), name)
        return {"summary": f"Restored {counted(restored, 'file')}.", **_left(skipped)}


def _key(plan: Plan) -> str:
    return blake3(ascii(plan.units).encode()).hexdigest()


def _left(items: Sequence[Skipped]) -> dict[str, Any]:
    return {
        "left": len(items),
        "reasons": [f"{quote(i.path)}: {i.reason}" for i in items[:_LISTED]],
    }
