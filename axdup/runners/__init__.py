"""Run a function on many batches: in a pool of processes, or on a Dask cluster."""
