"""The one exception that people are meant to read."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one plain sentence."""
