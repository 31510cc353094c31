-- What version 3 added to the tables of drives.

-- A row of `damage` may be that of a change which is not known to be damage.
ALTER TABLE damage ADD unexplained INTEGER NOT NULL DEFAULT 0;
-- What its times said when the wrong bytes were first seen, as `Hint` numbers it.
ALTER TABLE damage ADD hint INTEGER NOT NULL DEFAULT 0;
ALTER TABLE damage ADD right_size INTEGER;
UPDATE damage SET right_size = (
    SELECT size FROM files WHERE id = file AND files.digest = damage.digest
);
CREATE INDEX damage_by_digest ON damage (digest);

-- Changes that were found to be edits, or accepted. They explain the same change on another drive.
CREATE TABLE edits (
    old_digest BLOB NOT NULL,
    new_digest BLOB NOT NULL,
    PRIMARY KEY (old_digest, new_digest)
) WITHOUT ROWID;
