"""Compare by contents: what an archive lacks, which folders repeat, and how scans differ."""
