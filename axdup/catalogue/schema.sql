-- Names and paths are bytes, since not every name is UTF-8. Times are nanoseconds since 1970.

CREATE TABLE IF NOT EXISTS volumes (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE  -- its UUID, or a share's address
);

CREATE TABLE IF NOT EXISTS folders (
    id INTEGER PRIMARY KEY,
    volume INTEGER NOT NULL REFERENCES volumes,
    path BLOB NOT NULL,      -- from the top of the volume
    inode INTEGER NOT NULL,  -- which finds it after a rename; 0 if not known
    seen_at BLOB NOT NULL    -- the absolute path that it last had
);
CREATE INDEX IF NOT EXISTS folders_by_path ON folders (path);
CREATE INDEX IF NOT EXISTS folders_by_inode ON folders (inode);

-- A file that changes gets a new row. The old one stays for as long as a scan lists it.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,
    inode INTEGER NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL,
    sample INTEGER,            -- a hash of its size and middle block, if that was needed
    digest BLOB,               -- BLAKE3 of all its bytes, if that was needed
    settled INTEGER NOT NULL,  -- 0 if it was hashed too soon after a write to trust that again
    missing_since REAL         -- in seconds; set by pruning
);
CREATE INDEX IF NOT EXISTS files_by_folder ON files (folder);

-- The files that a scan saw. Scans that saw the very same files share a listing.
CREATE TABLE IF NOT EXISTS listings (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    seen REAL NOT NULL  -- when a scan last saw it, in seconds
);
CREATE TABLE IF NOT EXISTS listing_runs (
    listing INTEGER NOT NULL REFERENCES listings,
    prefix BLOB NOT NULL,  -- a folder's absolute path at the time, ending with a slash
    first_file INTEGER NOT NULL,
    last_file INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_listing ON listing_runs (listing);

CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

-- The views are for people, and give paths and digests as text.
CREATE VIEW IF NOT EXISTS latest_files AS
SELECT
    CAST(prefix AS TEXT) || CAST(name AS TEXT) AS path,
    size,
    mtime_ns,
    nullif(lower(hex(digest)), '') AS digest
FROM listing_runs JOIN files ON files.id BETWEEN first_file AND last_file
WHERE listing = (SELECT id FROM listings ORDER BY seen DESC LIMIT 1);

CREATE VIEW IF NOT EXISTS latest_contents AS
SELECT digest, size, count(*) AS files
FROM latest_files WHERE digest IS NOT NULL GROUP BY digest, size;
