"""Where work runs: tiles, halos, threads and Dask."""
