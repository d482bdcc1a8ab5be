"""From observations to a frame of reference, and to a map of what has been seen."""
