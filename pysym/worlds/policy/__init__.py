"""Decision lists that act without planning."""
