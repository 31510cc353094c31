-- The tables of drives. Here a time that does not end in _ns is in seconds since 1970.

CREATE TABLE drives (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    volume TEXT NOT NULL,      -- as in `volumes`
    path BLOB NOT NULL,        -- from the top of the volume
    seen_at BLOB NOT NULL,     -- the absolute path that it last had
    disk TEXT NOT NULL,        -- drives with the same value count as one copy
    hardware TEXT NOT NULL,    -- what tells its disk from a clone; empty if nothing does
    updated REAL,              -- null until its first reading is complete
    verified REAL,             -- when the file that waited longest was verified, once all had been
    files INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    unverified INTEGER NOT NULL DEFAULT 0,  -- files that were never verified
    unread INTEGER NOT NULL DEFAULT 0       -- files and folders that the last update could not read
);

-- A drive's files, as ranges of ids in `files`.
CREATE TABLE drive_runs (
    drive INTEGER NOT NULL REFERENCES drives,
    first_file INTEGER NOT NULL,
    last_file INTEGER NOT NULL,
    prefix BLOB NOT NULL,  -- their folder within the drive: empty, or ending with a slash
    verified REAL,
    PRIMARY KEY (drive, first_file)
) WITHOUT ROWID;

-- The same files, in order of content. Two contents may share a key.
CREATE TABLE drive_contents (
    key INTEGER NOT NULL,  -- the first 6 bytes of the right digest, as a signed number
    drive INTEGER NOT NULL REFERENCES drives,
    file INTEGER NOT NULL REFERENCES files,
    lapse INTEGER NOT NULL DEFAULT 0,  -- at the last look it was 1: unread, 2: gone, 3: changed
    PRIMARY KEY (key, drive, file)
) WITHOUT ROWID;
CREATE INDEX lapsed_files ON drive_contents (drive, lapse) WHERE lapse > 0;

-- A row outlasts a repair, so that the same wrong bytes are known if they come back.
CREATE TABLE damage (
    file INTEGER PRIMARY KEY REFERENCES files,
    digest BLOB NOT NULL,  -- the right one, which the file's own row may lack
    wrong_digest BLOB,     -- of what was read instead, if it could be read
    found REAL NOT NULL,
    cause TEXT NOT NULL
);
