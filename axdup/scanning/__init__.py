"""From folders on disk to digests: the walk, its filters, reading, and digest reuse."""
