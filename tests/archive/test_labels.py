import pytest

from live_aib.archive.labels import Label, read_rttm, read_uem
from live_aib.errors import LiveAibError

RTTM = "SPEAKER a 1 0.5 2 <NA> <NA> Zoë <NA> <NA>\nSPEAKER b 1 3 1.25 <NA> <NA> Bo <NA> <NA>\n"
TURNS = {"a": [Label(0.5, 2.5, "Zoë")], "b": [Label(3, 4.25, "Bo")]}


@pytest.mark.parametrize(
    "data",
    [
        RTTM.encode(),
        RTTM.encode("utf-8-sig"),
        RTTM.encode("utf-16"),
        RTTM.encode("utf-16-be"),
        RTTM.replace("\n", "\r\n").encode(),
        RTTM.replace("\n", "\r").encode(),
        RTTM.replace(" ", "\t").rstrip().encode(),
        RTTM.replace(" <NA>\n", "\n").encode(),
        RTTM.replace(" <NA> <NA>\n", "\n").encode(),
        b"".join(line.encode("utf-8-sig") for line in RTTM.splitlines(keepends=True)),
        f";; note\n\nSPKR-INFO a 1 <NA> <NA> <NA> unknown Zoë <NA> <NA>\n{RTTM}\n".encode(),
    ],
)
def test_rttm_as_people_save_it(tmp_path, data):
    (tmp_path / "x.rttm").write_bytes(data)
    assert read_rttm(tmp_path / "x.rttm") == TURNS


def test_names_with_spaces_stay_apart(tmp_path):
    (tmp_path / "x.rttm").write_text("".join(f"SPEAKER a 1 0 1 <NA> <NA> Speaker {n} <NA> <NA>\n" for n in (1, 2)))
    assert [turn.speaker for turn in read_rttm(tmp_path / "x.rttm")["a"]] == ["Speaker 1", "Speaker 2"]


@pytest.mark.parametrize(
    ("read", "line"),
    [
        (read_rttm, "SPEAKER a 1 0,5 2 <NA> <NA> A <NA> <NA>"),
        (read_rttm, "SPEAKER a 1 nan 2 <NA> <NA> A <NA> <NA>"),
        (read_rttm, "SPEAKER a 1 1 -2 <NA> <NA> A <NA> <NA>"),
        (read_rttm, "SPEAKER a 1 1 2"),
        (read_rttm, "SPEAKER my meeting 1 0.5 2 <NA> <NA> A <NA> <NA>"),
        (read_rttm, "start,end,speaker"),
        (read_uem, "a 1 5"),
        (read_uem, "a 1 5 2"),
    ],
)
def test_a_bad_line_is_named(tmp_path, read, line):
    (tmp_path / "x").write_text(f"# first\n{line}\n")
    with pytest.raises(LiveAibError, match="x, line 2"):
        read(tmp_path / "x")


def test_a_legacy_encoding_is_named(tmp_path):
    (tmp_path / "x.rttm").write_text(RTTM, encoding="cp1252")
    with pytest.raises(LiveAibError, match="UTF-8"):
        read_rttm(tmp_path / "x.rttm")


@pytest.mark.parametrize("ending", ["<NA> <NA> ; checked twice", "<NA> <NA> x", "0.9 <NA> # sure", "0.9 0.5"])
@pytest.mark.parametrize("name", ["Zoë", "Speaker 1"])
def test_what_follows_a_name_is_no_part_of_it(tmp_path, name, ending):
    (path := tmp_path / "m.rttm").write_text(f"SPEAKER m 1 1.0 2.0 <NA> <NA> {name} {ending}\n", "utf-8")
    assert read_rttm(path) == {"m": [(1.0, 3.0, name)]}
