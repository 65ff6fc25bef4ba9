"""The HTTP shell: its description, its errors, its limits and its log."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import psutil
import pytest

from tests.support.gateways import HTTP, post
from tests.support.waiting import eventually
from unremember.model import limits, operations
from unremember.model.results import Problem

PHRASE = "teal-heron-12"


def head(client, size, *more):
    lines = ["POST /v1/remember HTTP/1.1", "Host: test", f"Content-Length: {size}", *more]
    lines += [f"Authorization: Bearer {client.token.text}"] if client else []
    return "\r\n".join([*lines, "", ""]).encode()


def heard(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, Problem.model_validate_json(response.read())


def test_openapi_describes_every_operation_and_each_reference_resolves(tight):
    text = HTTP.request("GET", f"{tight.url}/openapi.json").data.decode()
    document = json.loads(text)

    for operation in (each for each in vars(operations).values() if isinstance(each, operations.Operation)):
        described = document["paths"][operation.path]["post"]
        assert operation.request.__name__ in described["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        assert described["security"] == [{"token": []}]
        assert {"200", "401", "422", "429", "503"} <= described["responses"].keys()
    named = {part.partition('"')[0] for part in text.split('"#/components/schemas/')[1:]}
    assert named <= document["components"]["schemas"].keys()


@pytest.mark.parametrize(
    ("operation", "body", "status", "reason", "says"),
    [
        ("remember", f'{{"content": "{PHRASE}"'.encode(), 422, "invalid", "line 1, column"),
        ("remember", b"\xff" + PHRASE.encode(), 422, "invalid", "UTF-8"),
        ("remember", b"[" * 10_000, 422, "invalid", "nested"),
        ("remember", [PHRASE], 422, "invalid", "JSON object"),
        ("remember", {"content": PHRASE, "subjct": "ana"}, 422, "invalid", "subjct: is not a known field"),
        ("remember", {"content": f"{PHRASE}\0"}, 422, "invalid", "content"),
        ("remember", {"content": f"{PHRASE}\ud800"}, 422, "invalid", "content"),
        ("remember", {"content": "x", "origin": PHRASE}, 422, "invalid", "origin"),
        ("remember", {"content": "x", "metadata": {"n": float("nan")}}, 422, "invalid", "metadata"),
        ("remember", {"content": PHRASE, "derived_from": ["unknown"]}, 409, "unknown_source", "derived_from"),
        ("remember", {"content": PHRASE, "timeout": 0}, 202, "pending", "not lost"),
        ("recall", {"query": PHRASE, "subject": None}, 422, "invalid", "subject"),
        ("correct", {"id": "unknown", "content": PHRASE}, 404, "not_found", "id"),
        (PHRASE, {}, 404, "invalid", "Not Found"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_every_error_has_one_shape_and_repeats_no_text(tight, memory, operation, body, status, reason, says):
    response = post(tight.url, memory, operation, body)

    problem = Problem.model_validate_json(response.data)
    assert (response.status, problem.reason) == (status, reason)
    assert says in problem.message
    assert PHRASE not in problem.message


def test_a_stranger_is_refused_before_the_body_is_sent(tight):
    with tight.connect() as connection:
        connection.sendall(head(None, limits.REQUEST_BYTES))

        status, problem = heard(connection)

    assert (status, problem.reason) == (401, "unauthenticated")


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(tight, memory):
    with tight.connect() as connection:
        connection.sendall(head(memory, 2**40))

        assert heard(connection)[0] == 413


@pytest.mark.parametrize("chunked", [False, True])
def test_a_caller_who_sends_too_much_anyway_still_hears_why(tight, memory, chunked):
    body = b" " * (limits.REQUEST_BYTES + 1)

    response = HTTP.request("POST", f"{tight.url}/v1/remember", body=body, headers=memory.headers, chunked=chunked)

    assert response.status == 413
    assert "8 MB" in response.json()["message"]


def test_endless_headers_are_cut_off(tight):
    with tight.connect() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: " + b"a" * limits.HEADER_BYTES)

        assert heard(connection)[0] == 431


def test_large_requests_share_a_memory_cap_and_leave_room_for_small_ones_and_other_tenants(tight, tenant):
    memory, other = tenant.admin, type(tenant)(tenant.stack).admin
    large = b'{"query": "plans"' + b" " * 2**20 + b"}"
    with tight.connect() as hog:
        hog.sendall(head(memory, limits.REQUEST_BYTES, "Expect: 100-continue"))
        assert b"100 Continue" in hog.recv(100)  # It has been given room.

        crowded = post(tight.url, memory, "recall", large)

        assert (crowded.status, crowded.json()["reason"]) == (503, "overloaded")
        assert int(crowded.headers["Retry-After"]) > 0
        assert post(tight.url, memory, "erase", {"subject": "ana"}).status == 200
        assert post(tight.url, other, "recall", large).status == 200
        in_chunks = {"body": b'{"query": "plans"}', "headers": memory.headers, "chunked": True}
        assert HTTP.request("POST", f"{tight.url}/v1/recall", **in_chunks).status == 200
    assert post(tight.url, memory, "recall", large).status == 200


@pytest.mark.long
def test_many_large_bodies_at_once_do_not_swell_the_gateway(tight, memory):
    body = b'{"content": [' + b"[]," * (limits.REQUEST_BYTES // 3 - 10) + b"[]]}"  # Some 200 MB, once parsed.
    process = psutil.Process(tight.process.pid)
    before = peak = process.memory_info().rss

    with ThreadPoolExecutor(48) as pool:
        calls = [pool.submit(post, tight.url, memory, "remember", body) for _ in range(48)]

        def finished():
            nonlocal peak
            peak = max(peak, process.memory_info().rss)
            return all(call.done() for call in calls)

        eventually(finished, 120)

    assert {call.result().status for call in calls} <= {422, 503}
    assert peak - before < 400 * 2**20


@pytest.mark.long
def test_slow_headers_and_slow_bodies_are_cut_off_while_others_are_served(tight, memory):
    with ExitStack() as held:
        silent, half_head, half_body = (held.enter_context(tight.connect()) for _ in range(3))
        half_head.sendall(b"POST /v1/remember HTTP/1.1\r\nHost: te")
        half_body.sendall(head(memory, 100) + b'{"content": "half')

        assert tight.client(memory).recall("anything") == []
        assert [heard(each)[0] for each in (silent, half_head, half_body)] == [408] * 3


@pytest.mark.long
def test_idle_connections_make_room_for_a_caller(tight, memory):
    psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (psutil.Process().rlimit(psutil.RLIMIT_NOFILE)[1],) * 2)
    with ExitStack() as held:
        for _ in range(limits.CONNECTIONS + 200):
            held.enter_context(tight.connect())

        assert tight.client(memory).recall("anything") == []
        assert psutil.Process(tight.process.pid).num_fds() < limits.CONNECTIONS + 150


def test_no_log_and_no_metric_holds_a_users_text_and_the_gateway_logs_only_json(stack, tight, tenant):
    memory = tight.client(tenant.admin)
    memory.remember(f"Codename {PHRASE}", subject=PHRASE, key=PHRASE, source=PHRASE, metadata={PHRASE: PHRASE})
    assert memory.recall(PHRASE, subject=PHRASE)
    post(tight.url, memory, f"recall?{PHRASE}", {PHRASE: f"{PHRASE}\0"})
    HTTP.request("GET", f"{tight.url}/{PHRASE}", headers={"Authorization": PHRASE, "Upgrade": PHRASE})
    HTTP.request("GET", f"{tight.url}/openapi.json")
    with tight.connect() as connection, suppress(ConnectionError):
        connection.sendall(f"{PHRASE} is no request\r\n\r\n".encode())
        assert heard(connection)[0] == 400
    memory.erase(PHRASE)

    metrics = HTTP.request("GET", f"{tight.url}/metrics").data
    for text in (metrics, *(log.read_bytes() for log in (tight.log, *(stack.home / "logs").iterdir()))):
        assert PHRASE.encode() not in text
        assert memory.token.secret.hex().encode() not in text
    assert tenant.name.encode() not in metrics
    lines = [json.loads(line) for line in tight.log.read_text().splitlines()]
    assert lines[0]["message"] == "The gateway is listening"
    assert not [line for line in lines if line["logger"] == "py.warnings"]
