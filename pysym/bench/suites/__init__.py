"""One module for each suite, with `jobs(options)` and `run(job)`."""
