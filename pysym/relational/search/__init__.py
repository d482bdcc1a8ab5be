"""The search for sets of rules without recursion, by column generation."""
