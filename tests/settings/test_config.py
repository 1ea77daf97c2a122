import pytest

from live_aib.errors import LiveAibError
from live_aib.settings.config import Config, load_config
from tools.write_config import PATH, config_text


def test_config_toml_is_the_defaults():
    assert PATH.read_text(encoding="utf-8") == config_text(), "run python -m tools.write_config"
    assert load_config(PATH) == Config()


def test_flags_win_over_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "c.toml").write_bytes(
        '[engine]\r\nlatency = 2\r\nspeakers = 3\r\n[room]\r\nname = "Büro"'.encode("utf-8-sig")
    )
    config = load_config(tmp_path / "c.toml", {"engine": {"latency": 4.0}})
    assert (config.engine.latency, config.engine.speakers, config.room.name) == (4, 3, "Büro")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"[engine]\nlatncy = 1", "no setting `latncy`"),
        (b"latency = 1", "no setting `latency`"),
        (b"[engine]\nlatency = 0", "engine.latency"),
        (b"engine = 1", "engine"),
        (b'[room]\nmqtt_password = "s3cret', "not valid TOML"),
        (b'[room]\nmqtt_password = ["s3cret"]', "room.mqtt_password"),
        ("[room]".encode("utf-16"), "UTF-8"),
        pytest.param(b"#" * 2_000_000, "too large", id="huge"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, expected):
    (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(LiveAibError, match=r"c\.toml") as error:
        load_config(tmp_path / "c.toml")
    assert expected in str(error.value) and "s3cret" not in str(error.value)


def test_printing_the_settings_shows_no_password():
    room = {"mqtt": "mqtt://ada:s3cret@localhost", "mqtt_password": "s3cret"}
    assert "s3cret" not in repr(load_config(None, {"room": room}))


def test_a_rooms_name_is_the_same_however_its_accents_were_typed():
    assert load_config(None, {"room": {"name": "cafe\u0301"}}).room.room_name() == "caf\u00e9"
