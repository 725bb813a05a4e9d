"""Generators, discriminators and the statistical models around them. Pictures run from -1 to 1."""
