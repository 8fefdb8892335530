"""Who runs a render's tasks: this machine's threads, or a Dask cluster."""
