import asyncio
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import rightful

from rightful import BadInput, StorageFailure
from rightful.connectors.chat import MAX_BODY_BYTES, ChatModel

ANSWER = json.dumps({"text": "It holds.", "stance": "answer", "cites": ["c"]})


def completion(content=ANSWER, model="small"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    return json.dumps({"model": model, "choices": [choice], "usage": {"total_tokens": 9}}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.seen.append((self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            for chunk in server.chunks:
                self.wfile.write(chunk)
                time.sleep(server.pause)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.status, server.chunks, server.pause = [], 200, [completion()], 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def memory(ledger):
    memory = ledger.memory("reviewer")
    memory.init("Review")
    memory.claim("cache", "static", "It holds", id="c")
    return memory


@pytest.mark.parametrize("tail", ["", "/", "/chat/completions"])
def test_a_reply_is_recorded_and_the_key_is_not(server, memory, ledger, tail):
    model = ChatModel(server.url + tail, "small", key="sk-secret", temperature=0)
    assert memory.decide("cache", "static", "Does it?", model).text == "It holds."
    ((path, headers, body),) = server.seen
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer sk-secret")
    assert (body["model"], body["temperature"], body["response_format"]["type"]) == ("small", 0, "json_schema")
    assert [each["role"] for each in body["messages"]] == ["system", "user"]
    assert "sk-secret" not in str([entry.body for entry in ledger.session.journal().entries()])


@pytest.mark.parametrize(("body", "status"), [(completion(model="big"), "other-route"), (completion(None), "not-json")])
def test_a_completion_is_still_checked(server, memory, body, status):
    server.chunks = [body]
    assert memory.decide("cache", "static", "Does it?", ChatModel(server.url, "small")).status == status


@pytest.mark.parametrize(
    ("status", "body", "says"),
    [
        (401, b"Bad key sk-secret", "401: 'Bad key"),
        (307, b"", "307"),
        (200, b"<html>", "chat completion"),
        (200, b'{"model": "small", "choices": []}', "chat completion"),
        (200, b" " * (MAX_BODY_BYTES + 1), "more than"),
    ],
    ids=["refused", "redirect", "page", "empty", "huge"],
)
def test_a_failure_is_named_once_and_writes_nothing(server, memory, status, body, says):
    server.status, server.chunks, before = status, [body], memory.packet("cache", "static")
    with pytest.raises(StorageFailure, match=says) as raised:
        memory.decide("cache", "static", "Does it?", ChatModel(server.url, "small", key="sk-secret"))
    assert "sk-secret" not in str(raised.value)
    assert (len(server.seen), memory.packet("cache", "static")) == (1, before)


def test_the_timeout_bounds_a_reply_that_trickles_even_inside_an_event_loop(server):
    server.chunks, server.pause = [b" "] * 2000 + [completion()], 0.02

    async def agent():
        ChatModel(server.url, "small", timeout=0.3).complete([])

    with pytest.raises(StorageFailure, match=r"within 0\.3 s"):
        asyncio.run(agent())


@pytest.mark.parametrize("given", [{"url": "localhost:8080"}, {"url": "http://x:y"}, {"timeout": 0}, {"key": "a\nb"}])
def test_bad_settings_are_refused(server, given):
    with pytest.raises(BadInput):
        ChatModel(**{"url": server.url, "model": "small"} | given)


def test_the_command_sends_no_key_that_was_meant_for_another_service(server, memory, ledger, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    asked = ("memory", "decide", "reviewer", "cache", "static", "Does it?", "--store", ledger.folder)
    done = rightful(*asked, "--url", server.url, "--model", "small", "--no-structured")
    assert "answer: It holds." in done.stdout
    ((_, headers, body),) = server.seen
    assert (headers["Authorization"], body.keys()) == (None, {"model", "messages"})
