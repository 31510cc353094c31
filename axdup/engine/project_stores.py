"""Earlier releases kept a project's stores in its workdir. A scan takes over what it meets."""

import os
from collections.abc import Iterable

from axdup.catalogue.catalogue import Catalogue
from axdup.catalogue.derived_store import DerivedStore
from axdup.catalogue.migration import take_over_digests
from axdup.engine.exax import Job
from axdup.model.files import UNREAD, Files, HashKind


def take_hashes(job: Job, files: Files, catalogue: Catalogue, *, rehash: bool) -> None:
    """For the files of which the catalogue recalled none."""
    workdir = os.path.dirname(job.path)
    take_over_digests(workdir)  # those of the first release
    if not Catalogue.exists_in(workdir):
        return
    unread = files.state("digest") == UNREAD
    theirs, rows = files.where(unread), files.rows[unread]
    theirs.rows["id"] = 0
    with Catalogue(workdir) as old:
        old.recall(theirs, rehash=rehash)
        kinds: list[HashKind] = ["digest"]
        if old.has_old_samples == catalogue.has_old_samples:  # or they do not compare
            kinds.append("sample")
    for kind in kinds:
        is_new = (rows[f"{kind}_state"] == UNREAD) & (theirs.state(kind) != UNREAD)
        for field in kind, f"{kind}_state":
            rows[field][is_new] = theirs.rows[field][is_new]
        rows["unsaved"] |= is_new
    files.take_hashes(unread, rows)


def take_derived(job: Job, store: DerivedStore, digests: Iterable[str]) -> None:
    """Moves the rows of these contents, so that none comes back after it was corrected."""
    workdir = os.path.dirname(job.path)
    if not store.exists_in(workdir):
        return
    type(store)(workdir).close()  # which migrates it
    keys = {**dict.fromkeys(store.BY_DIGEST, "digest"), store.BY_PAIR: "one"}
    store.db.create_function("met", 1, set(digests).__contains__)
    store.db.execute("ATTACH ? AS old", (os.path.join(workdir, store.FILENAME),))
    for table, key in keys.items():
        with store.db as db:
            db.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM old.{table} WHERE met({key})")
        with store.db as db:
            db.execute(f"DELETE FROM old.{table} WHERE met({key})")
    store.db.execute("DETACH old")
