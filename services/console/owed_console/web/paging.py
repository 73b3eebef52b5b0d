"""Pages of a list that the reader gives whole."""

from typing import Annotated, Generic, NamedTuple, TypeVar

from fastapi import Query

T = TypeVar("T")
Offset = Annotated[int, Query(ge=0)]


class Stretch(NamedTuple, Generic[T]):
    items: list[T]
    next: int | None


def stretch(items: list[T], offset: int, limit: int) -> Stretch[T]:
    end = offset + limit
    return Stretch(items[offset:end], end if len(items) > end else None)
