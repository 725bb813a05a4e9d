"""The errors that people are meant to read."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one plain sentence."""


def is_out_of_memory(error: BaseException) -> bool:
    """Of torch's allocators, only CUDA's has an error of its own."""
    phrases = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)
