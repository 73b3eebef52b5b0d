"""One field of a cron expression. croniter expands it, kept to the meaning that Debian cron gives."""

import re
from dataclasses import dataclass
from functools import lru_cache

from owed.calendar.cron_days import LAST
from owed.errors import Invalid

_VALUE = r"[0-9]{1,4}|[a-z]{3}"
_ITEM = re.compile(rf"(?:\*|(?P<low>{_VALUE})(?:-(?P<high>{_VALUE}))?)(?:/(?P<step>[0-9]{{1,4}}))?")
_RANDOM = re.compile(r"[rh](?:[(/].*)?|.*~.*")
_NEAREST = re.compile(r"([0-9]{1,2})w")
_NTH = re.compile(rf"({_VALUE})#([0-9]+)")
_LAST_OF = re.compile(r"([0-9]|[a-z]{3})#?l|l([0-9])")


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    position: int
    """Where croniter expects it."""
    values: range
    names: tuple[str, ...] = ()

    def number(self, text: str) -> int:
        if text in self.names:
            return self.values[self.names.index(text)]
        if text.isdigit() and int(text) in self.values:
            return int(text)
        raise self.refusal(text)

    def refusal(self, text: str) -> Invalid:
        names = f" or {self.names[0]}-{self.names[-1]}" if self.names else ""
        return Invalid(f"the {self.name} field takes {self.values[0]}-{self.values[-1]}{names}, not {text!r}")


_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

MINUTE = Field("minute", 0, range(60))
HOUR = Field("hour", 1, range(24))
MONTH_DAY = Field("day-of-month", 2, range(1, 32))
MONTH = Field("month", 3, range(1, 13), _MONTH_NAMES)
WEEKDAY = Field("day-of-week", 4, range(8), ("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
SECOND = Field("second", 5, range(60))


@lru_cache(maxsize=4_096)
def values(field: Field, text: str) -> tuple[int, ...]:
    """The sorted values of a list of numbers, names, ranges and steps."""
    return tuple(sorted({value for item in text.split(",") for value in _expand(field, item)}))


@lru_cache(maxsize=1_024)
def month_days(text: str) -> tuple[frozenset[int], frozenset[int]]:
    """The plain days of the month, and those marked `W`."""
    plain: set[int] = set()
    nearest_to: set[int] = set()
    for item in text.split(","):
        if item == "l":
            plain.add(LAST)
        elif item == "lw":
            nearest_to.add(LAST)
        elif marked := _NEAREST.fullmatch(item):
            nearest_to.add(MONTH_DAY.number(marked[1]))
        else:
            plain.update(values(MONTH_DAY, re.sub(r"(?<=[0-9])-l$", "-31", item)))
    return frozenset(plain), frozenset(nearest_to)


@lru_cache(maxsize=1_024)
def weekdays(text: str) -> tuple[frozenset[int], frozenset[tuple[int, int]]]:
    """The plain weekdays, and those marked `#` or `L`, counted from Monday as 0."""
    plain: set[int] = set()
    nth: set[tuple[int, int]] = set()
    for item in text.split(","):
        if marked := _NTH.fullmatch(item):
            if not 1 <= int(marked[2]) <= 5:
                raise Invalid(f"the number after # is from 1 to 5, not {marked[2]}")
            nth.add((_from_monday(WEEKDAY.number(marked[1])), int(marked[2])))
        elif marked := _LAST_OF.fullmatch(item):
            nth.add((_from_monday(WEEKDAY.number(marked[1] or marked[2])), LAST))
        else:
            plain.update(map(_from_monday, values(WEEKDAY, item)))
    return frozenset(plain), frozenset(nth)


def _from_monday(cron_weekday: int) -> int:
    return (cron_weekday - 1) % 7


@lru_cache(maxsize=4_096)
def _expand(field: Field, item: str) -> tuple[int, ...]:
    # Importing croniter takes as long as the rest of a command's start, and most commands parse nothing.
    from croniter import croniter

    fields = ["*"] * 6
    fields[field.position] = _checked(field, item)
    expanded = croniter.expand(" ".join(fields))[0][field.position]
    return tuple(field.values if expanded == ["*"] else map(int, expanded))


def _checked(field: Field, item: str) -> str:
    """The item, spelt so that croniter reads it as cron does. Refusals here can name the field and cause."""
    if _RANDOM.fullmatch(item):
        raise Invalid(
            f"{item!r} picks a random {field.name}, so periods would change from one reading to the next:"
            " write a fixed value, and spread jobs out with `jitter`"
        )
    parts = _ITEM.fullmatch(item)
    if parts is None:
        raise field.refusal(item)
    if parts["step"] and int(parts["step"]) == 0:
        raise Invalid(f"the step of {item!r} in the {field.name} field must be 1 or more")
    if parts["low"] is None:
        return item
    low = field.number(parts["low"])
    if parts["high"] is None:
        if parts["step"] and field is WEEKDAY:
            raise Invalid(f"dialects disagree on whether {item!r} reaches Sunday: write the range's end")
        return item
    high = field.number(parts["high"])
    if low == high or (field is WEEKDAY and (low, high) == (7, 0)):
        return str(low)  # croniter would read 9-9 as the whole cycle.
    if low > high and not (field is WEEKDAY and high == 0):
        raise Invalid(
            f"the {field.name} range {item!r} runs backwards, which dialects read differently:"
            f" write two ranges, as in {low}-{field.values[-1]},{field.values[0]}-{high}"
        )
    return item
