"""Scan: from folders on disk to a report. `scan` itself is the public function's name."""
