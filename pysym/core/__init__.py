"""Theories, costs, coverage, abduction and selection: what every learner shares."""
