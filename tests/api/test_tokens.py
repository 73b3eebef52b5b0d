from datetime import UTC, datetime

import pytest

import owed
from owed.tokens import TokenRequest
from owed_console import tokens

NOW = datetime(2025, 9, 1, tzinfo=UTC)


def test_a_token_works_until_revoked_and_its_name_can_then_be_used_again(console):
    with console.client() as admin:
        made = admin.create_token("ci", "operator")
        assert made.token not in repr(made)
        with pytest.raises(owed.Refused, match="already a token named 'ci'"):
            admin.create_token("ci")
        with console.client(made.token) as ci:
            assert (ci.whoami().role, ci.whoami().created_by) == ("operator", "admin")
            assert [token.id for token in admin.revoke_token("ci")] == [made.id]
            admin.create_token("ci")
            with pytest.raises(owed.Denied, match="revoked"):
                ci.whoami()
        assert [(token.name, token.role) for token in admin.tokens()] == [("ci", "viewer")]


def test_no_token_can_pose_as_another_actor(console, settings):
    with console.http(settings.api()[1]) as http:
        for name in ("owed", "Owed", "admin", "ADMIN", "policy:expire_after", "agent:web-1", "a b", ""):
            response = http.post("/api/v1/workspaces/default/tokens", json={"name": name})
            assert response.status_code == 400, name


def test_a_workspace_admin_reaches_only_its_own_tokens(console, database):
    theirs = tokens.create_token(database, TokenRequest(name="theirs"), "other", by="test", at=NOW)
    with console.client() as admin:
        wide = admin.create_token("deputy", installation=True)
        with pytest.raises(owed.Invalid, match="only an admin"):
            admin.create_token("watcher", "viewer", installation=True)
        with console.client(admin.create_token("boss", "admin").token) as boss:
            assert [token.name for token in boss.tokens()] == ["boss"]
            for name in ("theirs", theirs.id, "deputy", wide.id, "admin"):
                with pytest.raises(owed.NotFound):
                    boss.revoke_token(name)
            assert boss.create_token("theirs").workspace == "default"
        assert len(admin.tokens(installation=True)) == 5


def test_pages_of_tokens_miss_none_that_share_a_name(database):
    made = {
        tokens.create_token(database, TokenRequest(name="ci"), f"w{n}", by="t", at=NOW).id for n in range(3)
    }
    first = tokens.list_tokens(database, None, limit=2)
    second = tokens.list_tokens(database, None, limit=2, cursor=first.next)
    assert sorted(token.id for token in first.items + second.items) == sorted(made)
    assert second.next is None
