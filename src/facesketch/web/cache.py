"""What clients keep on the server between requests: in memory, within limits, and under secret keys."""

import secrets
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass

from starlette.exceptions import HTTPException

type Key = tuple[str, ...]
"""An id that one client alone was told, and then the names of something that was derived from its item."""


@dataclass
class _Entry:
    item: object
    size: int
    used: float


class Cache:
    """The least recently used items go first, but the newest stays whatever its size. What was derived
    from an item goes with it. Threads may share a cache."""

    def __init__(self, most_bytes: int, seconds: float) -> None:
        self._most_bytes = most_bytes
        self._seconds = seconds
        self._entries: OrderedDict[Key, _Entry] = OrderedDict()
        self._lock = threading.RLock()

    def add(self, item: object, size: int) -> str:
        id = secrets.token_urlsafe(24)
        self.put((id,), item, size)
        return id

    def put(self, key: Key, item: object, size: int) -> None:
        with self._lock:
            if len(key) > 1 and key[:1] not in self._entries:
                return  # forgotten while this was being made
            self._entries[key] = _Entry(item, size, 0)
            self._touch(key)
            while len(self._entries) > 1 and self.size > self._most_bytes:
                self.forget(next(iter(self._entries)))

    def get[T](self, key: Key, kind: type[T]) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
            if not (entry and isinstance(entry.item, kind)):
                return None
            self._touch(key)
            return entry.item

    def require[T](self, id: str, kind: type[T], name: str) -> T:
        if (item := self.get((id,), kind)) is None:
            raise HTTPException(410, f"the {name} is no longer kept on the server; send it again")
        return item

    def forget(self, key: Key) -> None:
        with self._lock:
            for each in [each for each in self._entries if each[: len(key)] == key]:
                del self._entries[each]

    def expire(self) -> None:
        with self._lock:
            oldest = time.monotonic() - self._seconds
            for key in [key for key, entry in self._entries.items() if entry.used < oldest]:
                self.forget(key)

    @property
    def size(self) -> int:
        with self._lock:
            return sum(entry.size for entry in self._entries.values())

    def _touch(self, key: Key) -> None:
        for each in key, key[:1]:  # an item outlasts what was derived from it
            self._entries[each].used = time.monotonic()
            self._entries.move_to_end(each)
