"""The published schemas, and the example subscriber."""

import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from jsonschema import Draft202012Validator
from paho.mqtt import publish

from live_aib import Channel, Merge, Stats
from live_aib.cli.main import main
from live_aib.events import encode
from live_aib.room.mqtt.messages import State, decode_command
from tests.room.rig import Mosquitto
from tools import synthetic_session
from tools.write_schemas import FOLDER, schema_files

CAMERA = Path(__file__).parents[2] / "examples" / "camera.py"


def schema(name):
    document = json.loads((FOLDER / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(document)
    return Draft202012Validator(document)


def state(*speaking):
    facts = {"names": {"S2": "Bo"}, "talk_times": {"S1": 1.0, "S2": 2.0}, "bearings": {}, "rtf": 0.1, "lag": 0.0}
    return encode(State(session="s", seq=1, at=3.0, speaking=list(speaking), paused=False, **facts))


def test_the_schemas_are_those_of_the_classes():
    for path, text in schema_files().items():
        assert path.read_text(encoding="utf-8") == text, "run python -m tools.write_schemas"


def test_every_kind_of_event_fits_its_schema(tmp_path):
    synthetic_session.write_session(tmp_path, hours=0.1)
    assert main(["name", str(tmp_path), "S1", "Ada"]) == 0
    rarer = [
        Merge(at=1, speaker="S2", into="S1"),
        Channel(at=1, channel=0, verdict="dead"),
        Stats(at=1, rtf=0.1, lag=0, utc="2026-03-02T09:00:01.000+00:00", stages={"beamforming": 0.01}),
    ]
    lines = [*(tmp_path / "events.jsonl").read_bytes().splitlines(), *map(encode, rarer)]
    events = {event["type"]: event for event in map(json.loads, lines)}
    validator = schema("event")
    assert events.keys() == validator.schema["discriminator"]["mapping"].keys()
    for event in events.values():
        validator.validate(event)
    assert not validator.is_valid(events["turn"] | {"start": "early"})


def test_a_state_fits_its_schema():
    schema("state").validate(json.loads(state("S1")))
    assert not schema("state").is_valid({})


@pytest.mark.parametrize(
    ("command", "valid"),
    [
        ({"command": "name", "session": "s", "speaker": "S1", "name": "Ada"}, True),
        ({"command": "resend", "session": "s", "reply_to": "live-aib/lab/replies/me"}, True),
        ({"command": "resend", "session": "s", "reply_to": "live-aib/lab/replies/me", "from_seq": -1}, False),
        ({"command": "pause"}, False),
        ({"command": "dance", "session": "s"}, False),
    ],
)
def test_the_schema_allows_the_commands_that_a_room_takes(command, valid):
    assert schema("command").is_valid(command) == valid
    if valid:
        assert decode_command(encode(command)).session == "s"
    else:
        with pytest.raises(msgspec.ValidationError):
            decode_command(encode(command))


@pytest.fixture
def broker(program, tmp_path):
    broker = Mosquitto(program("mosquitto"), tmp_path)
    yield broker.start()
    broker.stop()


def test_the_example_follows_who_speaks(broker):
    def send(topic, payload):
        publish.single(f"live-aib/lab/{topic}", payload, qos=1, retain=True, hostname="127.0.0.1", port=broker.port)

    send("state", state("S1"))  # left over from a room that is not online
    command = [sys.executable, CAMERA, "127.0.0.1", str(broker.port), "lab"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as camera:
        try:
            assert camera.stdout.readline() == "camera on 'the whole room'\n"
            for topic, payload, shot in [
                ("status", "online", "S1"),
                ("state", state("S2"), "Bo"),
                ("status", "offline", "the whole room"),
            ]:
                send(topic, payload)
                assert camera.stdout.readline() == f"camera on {shot!r}\n"
        finally:
            camera.kill()
