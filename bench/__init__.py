"""Benchmarks. Every target is a ratio between commands timed in the same run."""
