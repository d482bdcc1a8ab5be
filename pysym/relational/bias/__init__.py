"""Which rules may be written, and what each costs."""
