"""Rules from examples and background knowledge: the learner behind `pysym solve`."""
