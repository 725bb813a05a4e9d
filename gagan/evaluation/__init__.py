"""Measures of a model, by judges that took no part in training. They need the `evaluate` extra."""
