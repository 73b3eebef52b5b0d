"""Endless sets of days, held as bits so that a search or a count takes hundreds of days in a step.

A day is its number since 1 January 1970. In a run of bits, the lowest is the earliest day.
"""

from collections.abc import Callable, Iterable
from datetime import date

_FIRST_ORDINAL = date(1970, 1, 1).toordinal()
_BLOCK_DAYS = 512
_MOST_BLOCKS_KEPT = 64


def day_of(when: date) -> int:
    return when.toordinal() - _FIRST_ORDINAL


def date_of(day: int) -> date:
    return date.fromordinal(day + _FIRST_ORDINAL)


def bits_of(positions: Iterable[int]) -> int:
    return sum(1 << position for position in set(positions))


def weekday_bits(weekdays: Iterable[int], first_weekday: int, length: int) -> int:
    """Which of `length` days, the first of them a `first_weekday` (0 is Monday), fall on `weekdays`."""
    week = bits_of((weekday - first_weekday) % 7 for weekday in weekdays)
    return sum(week << start for start in range(0, length, 7)) & _ones(length)


def _ones(length: int) -> int:
    return (1 << length) - 1


class DaySet:
    """The days for which `rule(start, end)` sets a bit. Ranges are [start, end)."""

    __slots__ = ("_blocks", "_rule")

    def __init__(self, rule: Callable[[int, int], int]) -> None:
        self._rule = rule
        self._blocks: dict[int, int] = {}

    def __contains__(self, day: int) -> bool:
        number, position = divmod(day, _BLOCK_DAYS)
        return self._block(number) >> position & 1 == 1

    def first(self, start: int, end: int) -> int | None:
        while start < end:
            number, position = divmod(start, _BLOCK_DAYS)
            if ahead := self._block(number) >> position:
                day = start + (ahead & -ahead).bit_length() - 1
                return day if day < end else None
            start += _BLOCK_DAYS - position
        return None

    def last(self, start: int, end: int) -> int | None:
        while start < end:
            number, position = divmod(end - 1, _BLOCK_DAYS)
            end -= position + 1
            if behind := self._block(number) & _ones(position + 1):
                day = end + behind.bit_length() - 1
                return day if day >= start else None
        return None

    def count(self, start: int, end: int) -> int:
        return self.bits(start, end).bit_count()

    def bits(self, start: int, end: int) -> int:
        found = 0
        for number in range((end - 1) // _BLOCK_DAYS, start // _BLOCK_DAYS - 1, -1):
            found = found << _BLOCK_DAYS | self._block(number)
        return found >> start % _BLOCK_DAYS & _ones(end - start)

    def _block(self, number: int) -> int:
        bits = self._blocks.get(number)
        if bits is None:
            if len(self._blocks) >= _MOST_BLOCKS_KEPT:
                self._blocks.clear()
            bits = self._rule(number * _BLOCK_DAYS, (number + 1) * _BLOCK_DAYS) & _ones(_BLOCK_DAYS)
            self._blocks[number] = bits
        return bits
