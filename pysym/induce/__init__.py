"""Rules over conditions that are bitsets: sets, lists, thresholds and online revision."""
