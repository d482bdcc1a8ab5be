"""Laws about cells: what the laws about entities leave wrong, said of the cells themselves."""
