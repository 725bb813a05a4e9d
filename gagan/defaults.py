"""Defaults that both the library and `--help` need. Help must not wait for torch."""

DEFAULT_VARIETY = 1.0
DEFAULT_MINUTES = 60
MAX_SPREAD = 3
MAX_SEED = 2**53 - 1  # The largest whole number that a page's JavaScript holds exactly.
