import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from unremember.embedding.load import load_embedder
from unremember.engine.reading import Text, TextReader, install_models
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings


class Endpoint(BaseHTTPRequestHandler):
    """Speaks OpenAI's protocol. A text's vector counts its letters a, b and c."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = request["input"]
        self.server.seen += texts
        data = [{"index": at, "embedding": [text.count(letter) for letter in "abc"]} for at, text in enumerate(texts)]
        status, body = 200, {"object": "list", "data": data[::-1]}
        if self.server.answer:
            status, body = self.server.answer
        elif self.headers["Authorization"] != "Bearer right":
            status, body = 401, {"error": {"message": "Incorrect API key"}}
        elif self.path != "/v1/embeddings" or request["model"] != "letters":
            status, body = 404, {"error": {"message": "No such model"}}
        elif len(texts) > 32 or not all(texts) or any("forbidden" in text for text in texts):
            status, body = 400, {"error": {"message": f"Invalid input: {texts}"}}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.seen, server.answer = [], None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def settings_for(server, model="letters", key="right"):
    return Settings(embedder_url=f"http://127.0.0.1:{server.server_port}/v1/", embedder=model, embedder_key=key)


def test_an_endpoints_vectors_are_scaled_rounded_and_in_order(server):
    embedder = load_embedder(settings_for(server))

    short, empty, long = embedder.embed(["aaabbbb", "", "a" * 63_000 + "c" * 1_000])

    assert embedder.identity == "letters@endpoint/3"
    assert (short * 2048).tolist() == [[1229, 1638, 0]]
    assert empty.shape == (1, 3)
    assert (long[0].tolist(), long[-1].tolist()) == ([1, 0, 0], [0, 0, 1])


@pytest.mark.parametrize(("wrong", "advice"), [({"key": "wrong"}, "EMBEDDER_KEY"), ({"model": "other"}, "the model")])
def test_a_wrong_key_or_model_is_a_misconfiguration(server, wrong, advice):
    with pytest.raises(Misconfigured, match=advice):
        load_embedder(settings_for(server, **wrong)).embed_query("abc")


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ((503, {}), Unavailable),
        ((429, {}), Unavailable),
        ((400, {"error": "unknown model"}), Misconfigured),
        ((200, "a web page"), Misconfigured),
        ((200, {"data": []}), Misconfigured),
        ((200, {"data": [{"index": 0, "embedding": [float("nan")]}]}), Misconfigured),
    ],
)
def test_a_bad_answer_asks_for_the_right_reaction(server, answer, error):
    server.answer = answer

    with pytest.raises(error):
        load_embedder(settings_for(server)).embed_query("abc")


def test_vectors_of_another_size_are_never_mixed_in(server):
    embedder = load_embedder(settings_for(server))
    embedder.embed_query("abc")
    server.answer = (200, {"data": [{"index": 0, "embedding": [1, 2]}]})

    with pytest.raises(Misconfigured, match="size"):
        embedder.embed_query("abc")


def test_the_endpoint_gets_only_redacted_text_and_a_refusal_fails_one_text(server):
    install_models(settings_for(server))
    reader = TextReader(settings_for(server))
    texts = [
        Text("Call Orla Vennick", {}, redact=lambda found: found),
        Text("forbidden", {}),
        Text("state", {}, embed=False),
        Text({"b": "b"}, {}),
    ]

    redacted, refused, state, fields = reader.read(texts)

    assert set(server.seen) == {"dimensions", "Call <PERSON>", "forbidden", "b: b"}
    assert (redacted.content, refused, state.vectors) == ("Call <PERSON>", None, b"")
    assert np.frombuffer(fields.vectors, "<f2").tolist() == [0, 1, 0]


def test_an_outage_fails_the_batch_so_that_it_is_retried(server):
    install_models(settings_for(server))
    reader = TextReader(settings_for(server))
    server.shutdown()
    server.server_close()

    with pytest.raises(Unavailable, match="not reachable"):
        reader.read([Text("abc", {})])
