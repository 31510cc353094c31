"""Reading videos, with PyAV. All but `worker`, `facts` and `judge` runs in a child process."""
