"""A trained agent, apart from its training: loading, scoring and exporting it."""
