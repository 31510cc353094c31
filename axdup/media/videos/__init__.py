"""Reading videos, with PyAV. All but `worker` runs in the decoder's child process."""
