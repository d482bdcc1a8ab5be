"""Prolog sources: library(pysym) and the worker that evaluates backgrounds."""
