"""Progress on long work. It also goes to a log, whose last line the Train tab shows."""

import threading
from collections.abc import Iterable

from tqdm import tqdm

BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left{postfix}"

# Its default lock starts a helper process, which ends the log of a killed run with a warning about a leak.
tqdm.set_lock(threading.RLock())


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    return tqdm(items, label, total, leave=False, delay=2, mininterval=1, bar_format=BAR)


def share_bar(label: str, done: float = 0, *, shown: bool = True) -> tqdm:
    """A bar that goes from 0 to 1."""
    return tqdm(desc=label, total=1, initial=min(done, 1), mininterval=2, bar_format=BAR, disable=not shown)
