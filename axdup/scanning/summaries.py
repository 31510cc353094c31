"""A scan of the history in brief, without its report."""

from axdup.model.history import ScanSummary
from axdup.scanning.history import Session


def summary_of(session: Session) -> ScanSummary:
    return ScanSummary(
        number=session.number,
        time=f"{session.timestamp}Z",
        mode="full" if session.full else "quick",
        roots=session.roots,
        stats=session.stats,
        groups=session.groups,
        skipped=session.skipped,
        run=session.run,
        headline=session.summary,
        warning=session.warning,
        possibly_corrupt=session.possibly_corrupt,
        unplugged=tuple(session.unplugged),
    )
