"""Immutable terms and rules, and the one place where they are printed and parsed."""
