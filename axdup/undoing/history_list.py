"""List earlier scans and cleans."""

from axdup.catalogue.history import scans
from axdup.catalogue.state_folder import State
from axdup.change.journal import Journal, load_all
from axdup.model.history import CleanSummary, History
from axdup.model.journal import FolderIntent, Intent, RmdirIntent


def history(state: State) -> History:
    """Takes no lock, so that it answers while a scan runs."""
    return History(
        scans=tuple(scan.summary() for scan in scans(state)),
        cleans=tuple(map(_clean_summary, load_all(state.journals))),
    )


def file_intents(journal: Journal) -> list[Intent]:
    intents = journal.imports or journal.intents  # a file that was moved counts once
    return [intent for intent in intents if not isinstance(intent, FolderIntent | RmdirIntent)]


def _clean_summary(journal: Journal) -> CleanSummary:
    intents = file_intents(journal)
    return CleanSummary(
        name=journal.name,
        time=f"{journal.time}Z",
        action=journal.action,
        files=len(intents),
        bytes=sum(intent.size for intent in intents),
        status=journal.shown_status,
    )
