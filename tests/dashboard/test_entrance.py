"""Who gets in, for how long, and that no other site can act for them."""

import pytest

from tests.support.gateways import another_gateway, paused
from tests.support.tenants import Tenant
from tests.support.visitor import Visitor, signed_in
from unremember.gateway.dashboard import serving, sessions
from unremember.model.keyring import Keyring


def test_nothing_but_the_sign_in_page_is_open_to_a_stranger(tenant):
    stranger = Visitor(tenant.admin.url)
    closed = [route for route in serving.ROUTES if route.path != "/sign-in"]

    for route in closed:
        path = route.path.replace("{id}", "abc").replace("{version:int}", "1")
        assert "/sign-in" in stranger.get(path, {} if route.method == "POST" else None).url, path
    assert len(closed) > 25


def test_a_key_that_is_wrong_or_not_for_staff_is_told_so_and_not_repeated(tenant):
    visitor, agent = Visitor(tenant.admin.url), tenant.client(role="agent").token.text

    for key, said in ((agent, "is for an agent"), (agent[:-4] + "0000", "not known"), ("é\0<b>", "not known")):
        page = visitor.sign_in(key)
        assert (page.status, said in page.text, key in page.source) == (422, True, False)
    assert "/sign-in" in visitor.get("/history").url


@pytest.mark.parametrize(("wanted", "reached"), [("/holds", "/holds"), ("//elsewhere.invalid", "/"), ("/\\x", "/")])
def test_signing_in_leads_on_only_to_a_page_of_this_site(tenant, wanted, reached):
    visitor = Visitor(tenant.admin.url)

    page = visitor.send(visitor.get("/"), "/sign-in", key=f" {tenant.admin.token.text}\n", next=wanted)

    assert page.url == visitor.url + reached


def test_the_cookie_is_closed_to_scripts_and_other_sites_and_holds_no_token(tenant):
    visitor = signed_in(tenant.admin)

    assert len(visitor.cookies) == 2
    for cookie in visitor.cookies:
        assert cookie.has_nonstandard_attr("HttpOnly")
        assert cookie.get_nonstandard_attr("SameSite") == "strict"
        assert tenant.admin.token.secret.hex() not in cookie.value
    assert "Secure" in visitor.get("/sign-in", headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]


def test_revoking_the_key_or_signing_out_ends_the_session_at_once(tenant):
    key = tenant.client(role="officer")
    revoked, leaving, staying = signed_in(key), signed_in(tenant.admin), signed_in(tenant.admin)
    copied = Visitor(leaving.url)
    for cookie in leaving.cookies:
        copied.cookies.set_cookie(cookie)
    assert "/sign-in" not in copied.get("/history").url

    tenant.admin.revoke_key(key.token.credential)
    leaving.send(leaving.get("/"), "/sign-out")

    assert all("/sign-in" in each.get("/history").url for each in (revoked, leaving, copied))
    assert "Signed out" in staying.get("/history?kind=changes").text


@pytest.mark.long
def test_signing_out_clears_the_browser_also_while_kafka_does_not_answer(stack, tenant):
    visitor = signed_in(tenant.admin)
    page = visitor.get("/")

    with paused(stack, "kafka"):
        answer = visitor.send(page, "/sign-out")

    assert (answer.status, "This browser is signed out" in answer.text) == (503, True)
    assert "/sign-in" in visitor.get("/history").url


def test_a_session_is_good_wherever_the_keyring_is_and_only_for_its_lifetime(monkeypatch):
    keyring = Keyring.generate()
    cookie = sessions.Seals(keyring).begin("acme", "abc")
    another_gateway = sessions.Seals(Keyring.parse(keyring.dump()))

    assert another_gateway.session(cookie)[:2] == ("acme", "abc")
    assert sessions.Seals(Keyring.generate()).session(cookie) is None
    assert [another_gateway.session(bad) for bad in ("", "é", cookie[:-3], another_gateway.seal("x", [1]))] == [
        None
    ] * 4
    monkeypatch.setattr(sessions, "LIFETIME", -1)
    assert another_gateway.session(cookie) is None


@pytest.mark.long
def test_a_session_begun_at_one_gateway_goes_on_at_another(stack, memory, officer, tmp_path):
    fact = memory.remember("Prefers tea", subject="ana")
    preview = officer.send(officer.find("ana"), "/people/erase")

    with another_gateway(stack, tmp_path) as gateway:
        assert "Erasure receipt" in Visitor(gateway.url, officer.cookies).confirm(preview).text

    assert memory.get(fact.id) is None


def test_a_form_that_this_session_was_not_given_changes_nothing(tenant, memory, officer):
    kept = memory.remember("Prefers tea", subject="ana")
    preview = officer.send(officer.find("ana"), "/people/erase")
    genuine = preview.hidden("/confirm") | {"understood": "yes"}
    other = signed_in(tenant.admin)
    theirs = other.get("/").hidden("/sign-out")

    assert officer.get("/confirm", genuine | {"form_token": ""}).status == 403
    assert officer.get("/confirm", genuine | theirs).status == 403
    assert officer.get("/confirm", genuine, {"Sec-Fetch-Site": "same-site"}).status == 403
    assert officer.get("/confirm", genuine | {"order": preview.hidden("/confirm")["order"][:-2]}).status == 403
    assert other.get("/confirm", genuine | theirs).status == 403
    assert officer.get("/confirm", genuine | {"understood": ""}).status == 422
    assert Visitor(memory.url).get("/sign-in", {"key": memory.token.text}).status == 403
    assert memory.get(kept.id) is not None
    assert officer.get("/confirm", genuine).status == 200
    assert memory.get(kept.id) is None


def test_another_tenant_sees_none_of_it(stack, memory):
    memory.remember("Prefers tea", subject="ana", agent="barista")
    receipt = memory.erase("ben", case="DSR-7")
    neighbour = signed_in(Tenant(stack).admin)

    assert neighbour.get(f"/receipts/{receipt.id}").status == 404
    assert "Nothing is held" in neighbour.find("ana").text
    for path in ("/", "/history", "/history.csv", "/requests", "/expiry"):
        assert not any(word in neighbour.get(path).source for word in ("barista", "DSR-7"))
