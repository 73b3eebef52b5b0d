"""YAML as a tree of text with line numbers.

The tree is built from the parser's events, without recursion: PyYAML's own loader guesses types, lets a
repeated key win in silence, and overflows the C stack on deep nesting.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from owed.jobfile.source import Problem

MOST_DEPTH = 32
MOST_NODES = 2_000_000
MOST_EXPANDED_CHARACTERS = 64_000_000
TOO_DEEP = f"the file is nested deeper than the limit of {MOST_DEPTH} levels"

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    """Where an error about the node should point: in a mapping, the line of its key."""
    plain: bool = False
    """Whether it is text written without quotes."""

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS


class Unreadable(Exception):
    """The rest of the file cannot be made sense of."""

    def __init__(self, line: int, cause: str) -> None:
        self.problem = Problem(line, "", cause)


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not been read yet."""

    node: Node
    anchor: str | None
    nodes_before: int
    characters_before: int
    height: int = 1
    key: Node | None = None
    merge: Node | None = None


@dataclass(slots=True)
class _Anchored:
    node: Node
    nodes: int
    characters: int
    height: int


@dataclass
class _Builder:
    problems: list[Problem]
    stack: list[_Open] = field(default_factory=lambda: [_Open(Node([], 1), None, 0, 0)])
    anchors: dict[str, _Anchored] = field(default_factory=dict)
    # Both count an alias as all that it stands for, so an expansion is refused before anything walks it.
    nodes: int = 0
    characters: int = 0

    def scalar(self, event: Any) -> None:
        node = Node(event.value, event.start_mark.line + 1, not event.style and event.tag is None)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self._refuse_tag(node.line)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(node, 1, len(event.value), 0)
        self._count(1, len(event.value), node.line)
        self._place(node)

    def alias(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if (anchored := self.anchors.get(event.anchor)) is None:
            raise Unreadable(
                line, f"no anchor &{event.anchor} ends before this alias; if it is text, quote it"
            )
        self._count(anchored.nodes, anchored.characters, line)
        self._nest(anchored.height, line)
        self._place(Node(anchored.node.value, line, anchored.node.plain))

    def start(self, event: Any) -> None:
        node = Node({} if type(event) is yaml.MappingStartEvent else [], event.start_mark.line + 1)
        if event.tag is not None:
            self._refuse_tag(node.line)
        self._nest(1, node.line)
        self.stack.append(_Open(node, event.anchor, self.nodes, self.characters))
        self._count(1, 0, node.line)

    def end(self, _event: Any) -> None:
        done = self.stack.pop()
        if done.merge is not None:
            self._merge(done.node, done.merge)
        if done.anchor:
            nodes, characters = self.nodes - done.nodes_before, self.characters - done.characters_before
            self.anchors[done.anchor] = _Anchored(done.node, nodes, characters, done.height)
        self._nest(done.height, done.node.line)
        self._place(done.node)

    def _place(self, node: Node) -> None:
        parent = self.stack[-1]
        entries, key = parent.node.value, parent.key
        if isinstance(entries, list):
            entries.append(node)
        elif key is None:
            parent.key = node
        elif isinstance(entries, dict):
            parent.key, node.line = None, key.line
            if not isinstance(key.value, str):
                raise Unreadable(key.line, "a key must be text; quote a value that starts with { or [")
            merges = key.plain and key.value == "<<"
            if first := parent.merge if merges else entries.get(key.value):
                self._note(key.line, key.value, f"repeated key; it is also on line {first.line}")
            elif merges:
                parent.merge = node
            else:
                entries[key.value] = node

    def _merge(self, target: Node, merge: Node) -> None:
        """A mapping's own keys win over merged ones, and an earlier source over a later."""
        for source in merge.value if isinstance(merge.value, list) else [merge]:
            if isinstance(source.value, dict) and isinstance(target.value, dict):
                target.value = source.value | target.value
            else:
                self._note(merge.line, "<<", "only mappings can be merged, as in `<<: *defaults`")

    def _count(self, nodes: int, characters: int, line: int) -> None:
        self.nodes += nodes
        self.characters += characters
        if self.nodes > MOST_NODES or self.characters > MOST_EXPANDED_CHARACTERS:
            raise Unreadable(
                line,
                f"with its aliases expanded, the file is past the limit of {MOST_NODES:,} keys and values"
                f" or {MOST_EXPANDED_CHARACTERS:,} characters",
            )

    def _nest(self, height: int, line: int) -> None:
        if len(self.stack) - 1 + height > MOST_DEPTH:
            raise Unreadable(line, TOO_DEEP)
        self.stack[-1].height = max(self.stack[-1].height, height + 1)

    def _refuse_tag(self, line: int) -> None:
        self._note(line, "", "! starts a YAML tag, which a job file cannot have; if it is text, quote it")

    def _note(self, line: int, key: str, cause: str) -> None:
        path = [str(each.key.value) for each in self.stack if each.key] + [key]
        self.problems.append(Problem(line, key_name([part for part in path if part]), cause))


def key_name(path: list[str]) -> str:
    """How an error names a key: by its path from the job's name."""
    return ".".join(path[1:] if len(path) > 1 and path[0] == "jobs" else path)


def read_documents(text: str, problems: list[Problem]) -> list[Node]:
    """The documents that are not empty. Raises `Unreadable` or `yaml.YAMLError` where it cannot go on."""
    builder = _Builder(problems)
    steps = {
        yaml.ScalarEvent: builder.scalar,
        yaml.AliasEvent: builder.alias,
        yaml.MappingStartEvent: builder.start,
        yaml.SequenceStartEvent: builder.start,
        yaml.MappingEndEvent: builder.end,
        yaml.SequenceEndEvent: builder.end,
    }
    for event in iter(yaml.CBaseLoader(text).get_event, None):
        if step := steps.get(type(event)):
            step(event)
    documents = builder.stack[0].node.value
    assert isinstance(documents, list)
    return [document for document in documents if not document.is_null]
