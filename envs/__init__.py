"""Environments, generators and observation converters. Nothing here learns."""
