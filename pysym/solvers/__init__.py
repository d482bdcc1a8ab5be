"""One wrapper for each solver, where its quirks are handled once."""
