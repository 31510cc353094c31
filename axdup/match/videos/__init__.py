"""The matcher for videos: proposes pairs from their outlines, and verifies them by what moves."""
