-- What version 4 added: the history of scans, and what they found.

DROP TABLE IF EXISTS walks;  -- a cache, whose work `reports` does

-- Scans that found the very same share a report.
CREATE TABLE reports (
    id INTEGER PRIMARY KEY,
    listing TEXT NOT NULL,   -- the key of its files in `listings`
    headline TEXT NOT NULL,  -- the report in a sentence
    files INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    reclaimable_bytes INTEGER NOT NULL,
    groups INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    -- What a later scan must meet to be given this report. Null if none may be.
    walk TEXT,               -- a hash of the release, the settings, and the files' paths and stamps
    inventory TEXT,          -- a hash of what else bears on the groups, such as sidecars and links
    duplicates BLOB,         -- a bit for each file of the walk: whether it has a copy
    details TEXT NOT NULL,   -- JSON: the report without its groups
    coverage TEXT NOT NULL   -- JSON: further hard links, and the folders and files that were not seen
);

CREATE TABLE groups (
    report INTEGER NOT NULL REFERENCES reports,
    position INTEGER NOT NULL,  -- from 1, with the most space to reclaim first
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,       -- the keeper's
    reclaimable_bytes INTEGER NOT NULL,
    json TEXT NOT NULL,         -- the group with its files, as `--format json` prints it
    text TEXT NOT NULL,         -- and as `--format text` does
    PRIMARY KEY (report, position)
);

CREATE TABLE scans (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,              -- when it began: ISO 8601, in UTC, with no zone
    report INTEGER NOT NULL REFERENCES reports,
    settings TEXT NOT NULL,          -- JSON, with the roots
    bytes_read INTEGER NOT NULL,
    files_hashed INTEGER NOT NULL,
    seconds REAL NOT NULL,
    warning TEXT NOT NULL,
    possibly_corrupt TEXT NOT NULL,  -- JSON: paths
    places TEXT NOT NULL             -- JSON: the roots and mount points that have held files
);

CREATE VIEW members AS
SELECT
    report,
    position,
    groups.kind,
    ifnull(json_extract(value, '$.digest'), groups.digest) AS digest,
    json_extract(value, '$.path') AS path,
    json_extract(value, '$.size') AS size,
    json_extract(value, '$.keep') AS keep,
    json_extract(value, '$.reason') AS reason
FROM groups, json_each(groups.json, '$.files');

CREATE VIEW latest_members AS
SELECT position, kind, digest, path, size, keep, reason FROM members
WHERE report = (SELECT report FROM scans ORDER BY number DESC LIMIT 1);
