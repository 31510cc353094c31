"""Reading and fingerprinting on a Dask cluster."""
