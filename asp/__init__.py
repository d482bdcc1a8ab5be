"""ASP encodings: abduction, selection, planning, biases and background libraries."""
