from hypothesis import given
from hypothesis import strategies as st

from owed.protocol import MOST_OUTPUT_CHARACTERS
from owed_agent.masking import Secrets
from owed_agent.output import Tail


def test_values_that_overlap_or_span_lines_are_masked_whole():
    secrets = Secrets(["abcd", "cdef", "abcdxy", "line one\r\nline two", "1", ""])
    assert secrets.mask("1 abcdef abcdxy abcdabcd line two.") == "1 *** *** ****** ***."


@given(st.lists(st.sampled_from(["sečret", " ", "x", "\n"]), max_size=12), st.integers(1, 9))
def test_no_piece_of_a_secret_shows_wherever_the_pipe_cuts_it(parts, chunk_bytes):
    text, tail = "".join(parts), Tail(Secrets(["sečret"]))
    data = text.encode()
    for start in range(0, len(data), chunk_bytes):
        tail.add(data[start : start + chunk_bytes])
        assert set(tail.read(final=False)[0]) <= set(" x\n*")
    assert tail.read(final=True) == (text.replace("sečret", "***"), 0)


@given(st.integers(0, 20))
def test_no_piece_of_a_secret_shows_wherever_the_tail_begins(short_by):
    tail = Tail(Secrets(["secret"]))
    tail.add(b"secretsecret" + b"x" * (MOST_OUTPUT_CHARACTERS - short_by))
    text, dropped = tail.read(final=True)
    assert set(text) <= set("x*")
    assert dropped == max(12 - short_by, 0)
