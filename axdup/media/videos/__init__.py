"""Reading videos, with PyAV. All but `worker` runs in a child process."""
