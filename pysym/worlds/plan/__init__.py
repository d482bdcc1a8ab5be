"""Planning with laws: to an aim, to the edge of the map, or to something untried."""
