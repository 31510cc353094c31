"""What `missing` and `folders` share."""

from collections.abc import Iterable, Sequence

from axdup.catalogue.catalogue import Catalogue
from axdup.cli import terminal
from axdup.engine.run import run_scan
from axdup.engine.state import State
from axdup.formats import as_text
from axdup.model.report import Run, Skipped
from axdup.model.settings import Settings
from axdup.query.contents import Contents, contents_of


def scan_contents(state: State, settings: Settings) -> tuple[Contents, Run]:
    with terminal.locked(state), terminal.progress_bar() as bar:
        # In a list of its own, so that `clean` never takes this for the latest scan.
        session = run_scan(state, settings, bar, urd_list="compare")
        with Catalogue(str(state.workdir)) as catalogue:
            contents = contents_of(catalogue, session.inventory())
    if session.possibly_corrupt:
        terminal.say("".join(as_text.corrupt_lines(session.possibly_corrupt)).strip())
    return contents, session.run


def finish(
    out: terminal.Output, style: str, parts: Iterable[str], skipped: Sequence[Skipped]
) -> None:
    out.write(parts)
    if skipped:
        if style in ("csv", "fdupes"):
            terminal.say("".join(as_text.skipped_lines(skipped)).strip())
        raise SystemExit(3)
