import asyncio
import json
import socket
import ssl
import subprocess
from contextlib import asynccontextmanager

import pytest
import trustme

from live_aib.audio.source import Lost
from live_aib.errors import LiveAibError
from live_aib.room.mqtt import connection, publisher
from live_aib.room.mqtt.broker import Broker, broker_from
from live_aib.room.mqtt.embedded import embedded_broker
from live_aib.room.mqtt.subscriber import Subscriber
from live_aib.settings.room import RoomSettings
from tests.room.rig import PATIENCE, RATE, Memory, lines_of, running_room, until

SECRET = "s3cr/et#p@ss"


def backlog(count):
    """Lost audio makes many events at little cost."""
    return [Lost(160, "lost")] * count


@pytest.fixture(params=["mosquitto", "embedded"])
def any_broker(request):
    @asynccontextmanager
    async def real():
        yield Broker("127.0.0.1", request.getfixturevalue("mosquitto").start().port)

    return real() if request.param == "mosquitto" else embedded_broker(PATIENCE, port=0)


async def test_a_subscriber_receives_exactly_the_sessions_events(folder, speech, any_broker, ears):
    async with any_broker as broker:
        ear = ears(broker.port)
        await until(lambda: ear.ready)
        async with running_room(folder, broker) as rig:
            await rig.play(speech)
            await until(lambda: ear.state.get("speaking") and ear.status == b"online")
            assert ear.state["session"] == rig.session
            assert set(ear.state["speaking"]) <= set(ear.state["talk_times"])
            await rig.play(*backlog(1200))
    await until(lambda: ear.status == b"offline")
    assert ear.payloads("events") == lines_of(folder)
    assert {message.qos for message in ear.messages} == {1}
    assert (ear.state["seq"], ear.state["speaking"]) == (len(lines_of(folder)) - 1, [])


async def test_a_late_subscriber_reaches_the_whole_timeline(folder, speech, any_broker, ears):
    async with any_broker as broker, running_room(folder, broker) as rig:
        early = ears(broker.port)
        await rig.play(speech, *backlog(250))
        await until(lambda: early.state)
        late, aside = ears(broker.port), ears(broker.port, topic="elsewhere")
        await until(lambda: late.status == b"online" and late.state and aside.ready)
        assert all(message.retain for message in late.messages[:1])
        late.send({"command": "resend", "session": rig.session, "from_seq": 3, "reply_to": "live-aib/lab/replies/me"})
        await until(lambda: len(late.payloads("replies/me")) == len(rig.events) - 3)
        assert late.payloads("replies/me") == lines_of(folder)[3:]
        assert not aside.messages


async def test_commands_work_and_bad_ones_change_nothing(folder, speech, any_broker, ears):
    async with any_broker as broker, running_room(folder, broker) as rig:
        ear = ears(broker.port, topic="#")
        await rig.play(speech)
        await until(lambda: ear.status == b"online")
        session, before = rig.session, lines_of(folder)
        ear.send({"command": "pause", "session": session}, retain=True)
        for payload in (b"", b"\xff\xfe", b"[]", b"null", b"{", b'{"x":' + b"[" * 50_000, b" " * 200_000):
            ear.send(payload)
        for command in (
            {"command": "pause"},
            {"command": "pause", "session": "another"},
            {"command": "explode", "session": session},
            {"command": "name", "session": session, "speaker": "S99", "name": "Nobody"},
            {"command": "name", "session": session, "speaker": "S1", "name": 5},
            {"command": "name", "session": session, "speaker": "S1", "name": "\ud800"},
            {"command": "resend", "session": session, "from_seq": -1, "reply_to": "live-aib/lab/replies/a"},
            {"command": "resend", "session": session, "from_seq": 10**30, "reply_to": "live-aib/lab/replies/a"},
        ):
            ear.send(command)
        for leaf in ("command", "repliesx", "replies/#", "replies/+/a", "replies/\0", "replies" + "/a" * 300):
            ear.send({"command": "resend", "session": session, "reply_to": f"live-aib/lab/{leaf}"})
        ear.send({"command": "resend", "session": session, "reply_to": "lights/on"})
        ear.send({"command": "name", "session": session, "speaker": "S1", "name": "Zoë"})
        await until(lambda: ear.state["names"] == {"S1": "Zoë"})
        assert lines_of(folder)[:-1] == before
        assert not ear.state["paused"] and len(rig.notices) == 1
        assert {message.topic.split("/", 2)[-1] for message in ear.messages} <= {"events", "state", "status", "command"}

        for command, done in (("pause", True), ("resume", False)):
            ear.send({"command": command, "session": session})
            await until(lambda done=done: ear.state["paused"] == done)
        ear.send({"command": "new_session", "session": session})
        await until(lambda: ear.state["session"] != session)
        assert ear.state["names"] == {}


async def test_events_go_out_in_order_once_an_absent_broker_is_there(folder, speech, mosquitto, ears, tmp_path):
    keeping = f"allow_anonymous true\npersistence true\npersistence_location {tmp_path}/\n"
    ear = ears(mosquitto.start(keeping).port, lasting=True)
    await until(lambda: ear.ready)
    mosquitto.stop(gracefully=True)
    async with running_room(folder, mosquitto.url, out=False, idle_seconds=10) as rig:
        await rig.play(speech, Lost(20 * RATE, "lost"), Lost(20 * RATE, "lost"), speech)
        await until(lambda: "refused" in rig.status.broker_fault)
        mosquitto.start(keeping)
        await until(lambda: len(set(ear.payloads("events"))) == len(rig.events))
        mosquitto.stop(gracefully=True)
        await rig.play(speech)
        mosquitto.start(keeping)
    await until(lambda: len(set(ear.payloads("events"))) == len(rig.events))
    received = [json.loads(line) for line in dict.fromkeys(ear.payloads("events"))]
    assert [(event["session"], event["seq"]) for event in received] == [(e.session, e.seq) for e in rig.events]
    assert len({event["session"] for event in received}) == 3  # the silent one too, whose folder is gone


async def test_a_frozen_broker_holds_nothing_up(folder, speech, mosquitto, ears, monkeypatch):
    ear = ears(mosquitto.start().port)
    await until(lambda: ear.ready)
    async with running_room(folder, mosquitto.url) as rig:
        await until(lambda: ear.status == b"online")
        with monkeypatch.context() as patch:
            patch.setattr(publisher, "PATIENCE_SECONDS", 0.2)
            patch.setattr(connection, "PATIENCE_SECONDS", 1)
            mosquitto.freeze()
            await rig.play(speech, *backlog(50))
            await until(lambda: rig.status.broker_fault == "no answer")
            await asyncio.sleep(1.5)  # for an attempt to connect that is left behind as well
        mosquitto.thaw()
        await until(lambda: len(set(ear.payloads("events"))) == len(rig.events) and ear.status == b"online")
    await until(lambda: len(set(ear.payloads("events"))) == len(rig.events))
    assert list(dict.fromkeys(ear.payloads("events"))) == lines_of(folder)


async def test_leaving_a_frozen_broker_says_so_and_ends_offline(folder, mosquitto, ears):
    ear = ears(mosquitto.start().port)
    async with running_room(folder, mosquitto.url, drain_seconds=0.2) as rig:
        await until(lambda: ear.status == b"online")
        mosquitto.freeze()
    assert "not sent" in rig.notices[-1]
    mosquitto.thaw()
    await until(lambda: ear.status == b"offline")


async def test_a_broker_without_mqtt5_is_spoken_to_in_311(folder, ears):
    async with embedded_broker(PATIENCE, port=0) as broker, running_room(folder, str(broker)) as rig:
        ear = ears(broker.port)
        await until(lambda: ear.status == b"online")
    assert rig.notices == [f"MQTT: connected to {broker}"]


async def test_the_embedded_broker_takes_a_free_port_when_its_own_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with embedded_broker(PATIENCE, port=taken.getsockname()[1]) as broker:
            assert broker.host == "127.0.0.1" and broker.port != taken.getsockname()[1]
            _, idle = await asyncio.open_connection(broker.host, broker.port)  # must not keep it from closing
        idle.close()


async def test_tls_and_passwords(folder, mosquitto, ears, program, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "ada", SECRET], check=True)
    mosquitto.start(
        f"cafile {tmp_path}/ca.pem\ncertfile {tmp_path}/both.pem\nkeyfile {tmp_path}/both.pem\n"
        f"require_certificate true\npassword_file {tmp_path}/users"
    )

    def log_in(client):
        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        context.load_cert_chain(tmp_path / "both.pem")
        client.tls_set_context(context)
        client.username_pw_set("ada", SECRET)

    ear = ears(mosquitto.port, prepare=log_in)
    await until(lambda: ear.ready)
    trust = {"mqtt_ca_file": str(tmp_path / "ca.pem"), "mqtt_client_certificate": str(tmp_path / "both.pem")}
    url = f"mqtts://ada:{SECRET}@127.0.0.1:{mosquitto.port}"
    for address, settings, fault in ((url, {}, "certificate"), (url.replace("ada:", "ada:x"), trust, "password")):
        async with running_room(folder / fault, address, drain_seconds=0, **settings) as rig:
            await until(lambda rig=rig, fault=fault: fault in rig.status.broker_fault)
        assert "s3cr" not in repr((rig.notices, rig.status))
    assert not ear.messages
    async with running_room(folder, url, **trust) as rig:
        pass
    await until(lambda: ear.status == b"offline")
    assert ear.payloads("events") == lines_of(folder)
    assert "s3cr" not in repr((rig.notices, rig.status, lines_of(folder), [m.payload for m in ear.messages]))


def test_addresses(monkeypatch):
    monkeypatch.setenv("LIVE_AIB_MQTT_PASSWORD", "from-env")
    for address, expected in {
        "mqtt://localhost": Broker("localhost", 1883),
        "MQTT://[::1]:7/": Broker("::1", 7),
        "mqtt://ada@localhost:1": Broker("localhost", 1, "ada", "from-env"),
        "mqtt://a%40b:1/2%3A@localhost": Broker("localhost", 1883, "a@b", "1/2:"),
    }.items():
        assert broker_from(RoomSettings(mqtt=address)) == expected
    assert str(broker_from(RoomSettings(mqtt="mqtts://ada:pw@localhost"))) == "mqtts://localhost:8883"


@pytest.mark.parametrize(
    "address",
    [
        "",
        "localhost",
        "http://localhost:1",
        "mqtt://",
        "mqtt://localhost:0",
        "mqtt://localhost:99999",
        "mqtt://a..b",
        f"mqtt://ada:{SECRET}@localhost:x",
        "mqtt://ada:s3cr",
        "ada:s3cr@localhost",
        "mqtt://localhost/s3cr",
    ],
)
def test_a_bad_address_is_refused_without_repeating_it(address):
    with pytest.raises(LiveAibError, match="--mqtt must be") as error:
        broker_from(RoomSettings(mqtt=address))
    assert "s3cr" not in str(error.value)


async def test_an_awkward_room_name_is_one_topic_level(folder, mosquitto, ears):
    ear = ears(mosquitto.start().port, room="Büro 2%2F3 %23%2B%25%0A")
    await until(lambda: ear.ready)
    async with running_room(folder, mosquitto.url, name="Büro 2/3 #+%\n"):
        pass
    await until(lambda: ear.status == b"offline")
    assert json.loads(ear.payloads("events")[0])["room"] == "Büro 2/3 #+%\n"


async def test_watching_joins_late_outlasts_a_restart_and_follows_new_sessions(folder, speech, mosquitto):
    seen = Memory()
    async with running_room(folder, mosquitto.start().url, idle_seconds=100) as rig:
        await rig.play(speech, *backlog(300))
        watching = asyncio.create_task(Subscriber(Broker("127.0.0.1", mosquitto.port), seen).run())
        await until(lambda: seen.events == rig.events)
        assert not seen.status.offline
        mosquitto.stop()
        await rig.play(speech)
        await until(lambda: seen.status.offline)
        mosquitto.start()
        await until(lambda: seen.events == rig.events)
        await rig.play(Lost(200 * RATE, "lost"), speech)
        await until(lambda: seen.events[-1] == rig.events[-1])
        assert seen.events == rig.events
    await until(lambda: seen.status.offline)
    watching.cancel()
    await asyncio.wait([watching])
