"""The route that says what `axdup status` says."""

from axdup.backups.status import DriveSafety, status
from axdup.backups.status_text import day_of, role_of, verdict_lines
from axdup.display import counted, quote, size
from axdup.web.routing import Routes, Served, View

routes = Routes()


@routes.get("/status")
def show_status(served: Served) -> View:
    answer = status(state=served.review.state)
    return {
        "ok": answer.ok,
        "verdict": [line.strip() for line in verdict_lines(answer)],
        "drives": list(map(_drive_view, answer.drives)),
        "problems": list(map(vars, answer.problems)),
        "reminders": list(map(vars, answer.reminders)),
    }


def _drive_view(drive: DriveSafety) -> View:
    seen = "plugged in" if drive.online else f"last seen {day_of(drive.updated)}"
    verified = f"verified {day_of(drive.verified)}" if drive.verified else "never verified"
    return {
        "name": quote(drive.name),
        "role": role_of(drive),
        "is_backup": bool(drive.archive),
        "facts": [counted(drive.files, "file"), size(drive.bytes), seen, verified],
        "doubt": drive.doubt,
    }
