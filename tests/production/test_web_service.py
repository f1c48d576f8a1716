"""The service in docs/deploy.md, as it is printed there."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import spacy_lrfr

PAGE = Path(__file__).parents[2] / "docs" / "deploy.md"


class Server(ThreadingMixIn, WSGIServer):
    request_queue_size = 16


def test_the_web_service(trained_path, texts, annotated, trained, records, monkeypatch):
    section = PAGE.read_text(encoding="utf-8").partition("## A web service")[2]
    monkeypatch.setenv("PIPELINE", str(trained_path))
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], service := {})

    def send(body, method="POST", headers=()):
        connection = HTTPConnection(*server.server_address)
        connection.request(method, "/", body, dict(headers))
        with connection.getresponse() as response:
            return response.status, json.load(response)

    with make_server("127.0.0.1", 0, service["app"], Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with ThreadPoolExecutor(4) as pool:
                answers = list(pool.map(send, [text.encode() for text in texts]))
            assert send(b"Zorpulent blixes.")[0] == 200
            assert send(b"caf\xe9")[0] == send(None, "GET")[0] == 400
            assert send(None, headers={"Content-Length": "100001"})[0] == 413
        finally:
            server.shutdown()
    docs = [spacy_lrfr.from_json(trained.vocab, data) for _, data in answers]
    assert records(*docs) == records(*annotated)
    assert "Zorpulent" not in service["nlp"].vocab.strings
    assert not service["nlp"].get_pipe("lemmatizer").cache
