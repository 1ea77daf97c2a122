"""Who may ask the server, and what it answers."""

import io
import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

from live_aib import Timeline, demo
from live_aib.cli.main import main
from tests.downstream.sessions import session_start, write_session
from tools.browser import browsing

NAMING = json.dumps({"speaker": "S1", "name": "Ada"})


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return write_session(tmp_path_factory.mktemp("served"), start=session_start([demo.MEETING], (2,)))


@pytest.fixture(scope="module")
def address(session):
    with browsing(session) as address:
        yield urlsplit(address)


def ask(address, path, body=None, headers=None):
    connection = HTTPConnection(address.hostname, address.port)
    path = path if path.startswith("/") else address.path + path
    connection.request("POST" if body else "GET", path, body, headers or {})
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


@pytest.mark.parametrize("path", ["", "updates", "audio?start=1&end=2", "export/json", "name"])
def test_only_the_page_itself_is_answered(session, address, path):
    body = NAMING if path == "name" else None
    assert address.hostname == "127.0.0.1"
    assert ask(address, f"/{path}", body)[0] == 404
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": f"other.test:{address.port}"}):
        assert ask(address, path, body, headers)[0] == 403
    assert not Timeline.load(session).names


def test_a_clip_is_that_stretch_of_the_channels_heard(address, demo_audio):
    clip, rate = soundfile.read(io.BytesIO(ask(address, "audio?start=31.5&end=34")[1]))
    np.testing.assert_allclose(clip, demo_audio[round(31.5 * rate) : 34 * rate, 2], atol=1e-3)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("audio", None),
        ("audio?start=0&end=9999", None),
        ("audio?start=x&end=1", None),
        ("audio?start=-1&end=1", None),
        ("export/docx", None),
        ("name", "{"),
        ("name", '{"speaker": "S9", "name": "Ada"}'),
        ("name", '{"speaker": "S1", "name": 3}'),
    ],
)
def test_a_bad_request_changes_nothing(session, address, path, body):
    assert ask(address, path, body)[0] == 400
    assert not Timeline.load(session).names


def test_a_port_in_use_is_named(session, address, capsys):
    assert main(["browse", str(session), "--port", str(address.port)]) == 1
    assert f"cannot use port {address.port}" in capsys.readouterr().err
