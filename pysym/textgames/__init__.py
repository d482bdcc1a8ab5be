"""A text-game agent: rules learned from reward, lifted along WordNet, with a fallback."""
