"""The plan for a report, given what the state folder remembers."""

import os

from axdup.cleanup import journal
from axdup.cleanup.decisions import Decisions
from axdup.cleanup.keep import Protection
from axdup.cleanup.plan import Plan, make_plan
from axdup.engine.state import State
from axdup.report.model import Report


def decisions_for(report: Report, state: State) -> Decisions:
    return Decisions(str(state.path), Protection(report.roots, report.references))


def plan_for(report: Report, action: str, state: State) -> Plan:
    pinned = {
        intent.keeper: "the target of a symlink from an earlier clean"
        for earlier in journal.load_all(state.journals)
        if earlier.action == "symlink" and "undone" not in earlier.events
        for intent in earlier.intents
        # A link that is not there may have moved, or be on an unplugged drive.
        if not intent.stored and (os.path.islink(intent.path) or not os.path.exists(intent.path))
    }
    report, dropped = decisions_for(report, state).applied_to(report)
    return make_plan(report, action, pinned, dropped)
