from tests.cli.driver import Owed
from tests.web.visitor import HOME

SIGN_IN = "/console/sign-in"


def test_a_session_is_guarded_and_dies_with_its_token_its_sign_out_or_its_age(
    system, console, client, visitor
):
    token = client.create_token("ada", "operator").token
    ada = visitor()
    form = ada.get(f"{HOME}/jobs?search=x")
    before = dict(ada.http.cookies)
    refused = ada.send(form, "/sign-in", token="owed_wrong")
    assert (form.path, refused.status) == (SIGN_IN, 403)
    assert "unknown or revoked" in refused.text
    assert "owed_wrong" not in refused.response.text

    page = ada.send(refused, "/sign-in", token=f" {token}\n")
    assert str(page.response.url).endswith(f"{HOME}/jobs?search=x")
    cookie = page.response.history[0].headers["set-cookie"]
    assert cookie.startswith(f"owed_session_{page.response.url.port}=")
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert token not in cookie
    assert dict(ada.http.cookies) != before
    assert ada.http.get("/api/v1/me").status_code == 401
    with system.reader.connection() as connection:
        stored = str(connection.execute("SELECT * FROM owed.sessions").fetchall())
    assert next(iter(ada.http.cookies.values())) not in stored

    secure = visitor().http.get(SIGN_IN, headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]
    assert secure.startswith("__Host-")
    assert "Secure" in secure.split("; ")

    copy = visitor()
    copy.http.cookies.update(ada.http.cookies)
    assert copy.get("/").path == HOME
    ada.send(page, "/sign-out")
    assert copy.get("/").path == SIGN_IN

    revoked, aged = visitor(token), visitor(client.create_token("bob").token)
    client.revoke_token("ada")
    assert [each.get(HOME).path for each in (revoked, aged)] == [SIGN_IN, HOME]
    system.advance(days=14)
    assert aged.get(HOME).path == SIGN_IN


def test_a_link_signs_in_once_within_an_hour_and_never_leads_elsewhere(
    system, console, client, visitor, settings
):
    link = Owed(settings.home)("console").stdout.strip()
    first = visitor()
    assert first.get(link).response.url == console.url + HOME
    assert first.get(link).path == HOME
    assert "used or has expired" in visitor().get(link).text

    link, led_here = client.sign_in_link(), visitor()
    asked = led_here.get(link, headers={"Sec-Fetch-Site": "cross-site"})
    assert led_here.get(HOME).path == SIGN_IN
    assert led_here.send(asked, "/sign-in").path == HOME

    with console.client(client.create_token("gone").token) as gone:
        of_revoked = gone.sign_in_link()
    client.revoke_token("gone")
    assert visitor().get(of_revoked).status == 403
    old = client.sign_in_link()
    system.advance(hours=1)
    assert visitor().get(old).status == 403

    for onward in ("//other.test", "https://other.test/console/w/x", "/\\other.test", f"{HOME}\r\nX: y"):
        action, values = first.get(SIGN_IN).form("/sign-in")
        answer = first.http.post(action, data=values | {"token": settings.api()[1], "next": onward})
        assert answer.headers["location"] == "/console/"
