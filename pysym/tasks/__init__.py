"""Tasks in files: read them, search for each target, and verify the theory on the real solver."""
