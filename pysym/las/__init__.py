"""Learning from answer sets: programs of any ASP rules, from examples that are partial models."""
