"""Bodies evaluated on all the examples at once: joins as columns, and tests as bitmasks."""
