"""The shortest program behind a sequence of integers or letters."""
