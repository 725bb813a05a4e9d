"""Progress on long work. It also goes to a log, whose last line the Train tab shows."""

from collections.abc import Iterable

from tqdm import tqdm

BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, label, total, leave=False, delay=2, mininterval=1, bar_format=BAR)


def share_bar(label: str, done: float = 0, *, shown: bool = True) -> tqdm:
    """A bar that goes from 0 to 1."""
    return tqdm(desc=label, total=1, initial=min(done, 1), mininterval=2, bar_format=BAR, disable=not shown)
