"""Learn the laws of grid games from frames, and explore by what is not yet known."""
