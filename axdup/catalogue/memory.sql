-- What version 4 added to the tables of drives: a cache of what `.axdup/` has on the disks.

-- What the drive is called in `.axdup/`, on every computer.
ALTER TABLE drives ADD identity TEXT NOT NULL DEFAULT '';
UPDATE drives SET identity = lower(hex(randomblob(16)));
-- 0 for an archive that only `import` knows, or a side of a plan. Its name is its path.
ALTER TABLE drives ADD is_named INTEGER NOT NULL DEFAULT 1;
-- When this catalogue came to know it. 0 if that is not known.
ALTER TABLE drives ADD added REAL NOT NULL DEFAULT 0;
-- Of the names and stamps at the last update. Empty if that left anything to look at again.
ALTER TABLE drives ADD listing_key TEXT NOT NULL DEFAULT '';
-- The digests of the two files in `.axdup/`, as they were last read or written.
ALTER TABLE drives ADD record_key TEXT NOT NULL DEFAULT '';
ALTER TABLE drives ADD checksums_key TEXT NOT NULL DEFAULT '';
-- Of the paths and right digests that were written there. Empty once `.axdup/` is out of date.
ALTER TABLE drives ADD contents_key TEXT NOT NULL DEFAULT '';

-- Either side may be known only from the other's `.axdup/`, so each has its name and last path.
CREATE TABLE pairs (
    archive TEXT NOT NULL,  -- as `identity`
    archive_name TEXT NOT NULL,
    archive_path BLOB NOT NULL,
    backup TEXT PRIMARY KEY,
    backup_name TEXT NOT NULL,
    backup_path BLOB NOT NULL
);

-- Each content that has left a path of a drive, and how it last did so.
CREATE TABLE departures (
    identity TEXT NOT NULL,
    path BLOB NOT NULL,  -- within the drive
    digest BLOB NOT NULL,
    size INTEGER NOT NULL,
    fate TEXT NOT NULL,  -- moved, edited, deleted or undone
    noticed REAL NOT NULL,
    new_path BLOB,       -- if it was moved
    new_digest BLOB,     -- if it was edited
    PRIMARY KEY (identity, path, digest)
) WITHOUT ROWID;
CREATE INDEX departures_by_digest ON departures (digest);
CREATE INDEX deletions ON departures (identity, noticed) WHERE fate IN ('edited', 'deleted');
