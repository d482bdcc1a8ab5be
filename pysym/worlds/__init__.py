"""Learn a world's laws, goal and policy from experience, and plan with them."""
