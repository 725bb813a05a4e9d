"""Checking data from outside, so that each fault ends in one sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gagan.errors import InputError, is_out_of_memory

_adapter: Any = cache(TypeAdapter)


def validated[Kind](kind: type[Kind], data: object, what: object) -> Kind:
    """A dataclass or a pydantic model, from JSON's values that are exactly as it declares them."""
    try:
        return _adapter(kind).validate_python(data, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the top"
        cause = first["msg"].removeprefix("Value error, ")[:200].rstrip(".")
        raise InputError(f"{what} is not valid at {place}: {cause}.") from None


@contextmanager
def blaming(origin: object) -> Iterator[None]:
    """For putting a stored file's arrays together, where only the file can be at fault."""
    try:
        yield
    except (ArithmeticError, EOFError, LookupError, RuntimeError, TypeError, ValueError) as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{origin} is damaged: its contents do not fit together.") from error
