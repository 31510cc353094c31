"""Read what a content or a sidecar holds. This runs in the decoder's child process."""
