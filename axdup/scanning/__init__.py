"""From folders on disk to digests. It cannot be named `scan`, which is the public function."""
