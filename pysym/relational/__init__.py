"""The relational engine: rules with variables, from examples and relations."""
