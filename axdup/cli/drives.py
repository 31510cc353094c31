"""`axdup drives`: list, add, update and forget drives."""

import click

from axdup.backups import drives_text as formats
from axdup.backups.drives import add_drive, drives, forget_drive, update_drive
from axdup.backups.refresh_drive import DriveStatus
from axdup.catalogue.state_folder import State
from axdup.cli import completion, exit_codes, next_steps, options, terminal
from axdup.display import quote
from axdup.model.settings import DEFAULT_READERS

_ACTION = click.Choice(["add", "update", "forget"])


@click.command(
    "drives",
    cls=options.Command,
    examples=["axdup drives add blue /media/blue/Photos", "axdup drives update blue"],
)
@click.argument("action", required=False, type=_ACTION, metavar="[add|update|forget]")
@click.argument("name", required=False, shell_complete=completion.drive_names)
@click.argument("path", required=False, type=options.FOLDER)
@click.option(
    "--accept",
    multiple=True,
    type=click.Path(readable=False),
    help="With update: take this changed file, or the unexplained files in this folder, as edited.",
)
@options.allow_empty
@options.readers(DEFAULT_READERS)
@options.quiet
@options.output("text", "json")
@options.state
def command(
    action: str | None,
    name: str | None,
    path: str | None,
    accept: tuple[str, ...],
    allow_empty: bool,
    readers: int,
    quiet: bool,
    style: str,
    output: str | None,
    state: State,
) -> None:
    """Remember what is on your disks, also while they are unplugged.

    \b
    axdup drives                     lists them
    axdup drives add NAME PATH       reads every file in a folder, and names it
    axdup drives update NAME [PATH]  reads what has changed, wherever it is mounted
    axdup drives forget NAME         forgets it, and leaves its files alone
    """
    out, as_json = terminal.Output(output, quiet), style == "json"
    always_writes = not out.is_quiet
    if accept and action != "update":
        raise click.UsageError("--accept goes with update.")
    if not action:
        listed = drives(state=state)
        if always_writes or any(map(_needs_care, listed)):
            out.write(formats.render_json(listed) if as_json else formats.render_text(listed))
        if listed:
            next_steps.suggest_status()
        return
    if name is None:
        raise click.UsageError("Give the drive's name.")
    if action == "forget":
        if path is not None:
            raise click.UsageError("To forget a drive, give only its name.")
        forget_drive(name, state=state)
        if always_writes and as_json:
            out.write(formats.render_json(drives(state=state)))
        elif always_writes:
            out.write([f"Forgot the drive {quote(name)}. Its files were not touched.\n"])
        next_steps.suggest_status()
        return
    with terminal.progress_bar(not quiet):
        if action == "update":
            done = update_drive(
                name, path, allow_empty=allow_empty, accept=accept, readers=readers, state=state
            )
        elif path is None:
            raise click.UsageError("Give the drive's name, and then its path.")
        else:
            done = add_drive(name, path, readers=readers, state=state)
    if always_writes or done.skipped or done.warnings or done.damaged or done.unexplained:
        render = formats.render_update_json if as_json else formats.render_update_text
        out.write(render(done))
    if done.damaged or done.unexplained:
        raise SystemExit(exit_codes.ANSWER_IS_NO)
    next_steps.suggest_status()
    if done.skipped:
        raise SystemExit(exit_codes.INCOMPLETE)


def _needs_care(drive: DriveStatus) -> bool:
    return bool(
        drive.damaged or drive.unexplained or drive.unread or drive.doubt or not drive.updated
    )
