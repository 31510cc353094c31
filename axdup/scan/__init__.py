"""From folders on disk to digests."""
