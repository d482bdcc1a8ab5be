"""The benchmark harness: learners beside their controls, one JSON record a run."""
