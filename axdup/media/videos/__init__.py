"""Reading videos, with PyAV. All but `video_calls` runs in a child process."""
