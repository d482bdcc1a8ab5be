"""Predicate invention."""
