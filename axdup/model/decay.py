"""The words for damage that is known without judging a file's bytes."""

OTHER_BYTES = "it has other bytes than it had"
UNREADABLE = "the disk cannot read it"
UNOPENABLE = "its file system cannot open it"
