from contextlib import ExitStack

import pytest

from tests.web.visitor import Visitor


@pytest.fixture
def visitor(console):
    """Makes visitors, each with cookies of its own. With a token, one that is signed in."""
    with ExitStack() as opened:

        def new(token=None):
            made = Visitor(opened.enter_context(console.http()))
            if token:
                assert made.sign_in(token).status == 200
            return made

        yield new


@pytest.fixture
def admin(visitor, settings):
    return visitor(settings.api()[1])
