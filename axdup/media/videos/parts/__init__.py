"""Take each kind of container apart, to find what FFmpeg passes over and a remux so drops."""
