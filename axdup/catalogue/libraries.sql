-- A cache of what photo managers' libraries list.

CREATE TABLE libraries (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,  -- of its catalogue
    key TEXT NOT NULL           -- of its stamps, and of the versions of its reader and of these rows
);

CREATE TABLE library_folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    library INTEGER NOT NULL REFERENCES libraries,
    written BLOB NOT NULL,  -- its path as the program wrote it, which may be another computer's
    other BLOB NOT NULL     -- a second path that the program has for it, or empty
);
CREATE INDEX library_folders_by_library ON library_folders (library);

CREATE TABLE library_items (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    json BLOB NOT NULL  -- the fields of `Item`, in order
);

CREATE TABLE library_files (
    folder INTEGER NOT NULL REFERENCES library_folders,
    name BLOB NOT NULL,
    item INTEGER NOT NULL REFERENCES library_items,
    is_original INTEGER NOT NULL,
    size INTEGER NOT NULL,  -- 0 if not known
    PRIMARY KEY (folder, name, item)
) WITHOUT ROWID;
