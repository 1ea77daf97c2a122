"""The page, in real Chromium."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from live_aib import Gap, Merge, Retract, SessionEnd, Timeline, Turn, demo
from live_aib.session.log import SessionLog
from live_aib.session.naming import log_requested_names
from tests.downstream.sessions import AWKWARD_NAMES, session_start, write_session
from tools import synthetic_session
from tools.browser import chromium

expect.set_options(timeout=30_000)

S1_BLUE, S2_ORANGE = [0x4C, 0x7D, 0xF0], [0xF0, 0x8C, 0x2E]
RULER, LANE = 28, 40


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, a dialog, or a request beyond this machine."""
    with browser.new_page() as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        local = re.compile(r"http://127\.0\.0\.1:|file:|data:")
        page.on("request", lambda request: local.match(request.url) or faults.append(request.url))
        yield page
        assert not faults


def cells(page, table, row):
    return page.locator(f"#{table} tr").nth(row).locator("th, td")


def spot(page, lane, share):
    """The point of a lane at a share of the time in view."""
    return {"x": page.locator("#lanes").bounding_box()["width"] * share, "y": RULER + LANE * (lane + 0.5)}


def colour_at(page, lane, share):
    read = "(canvas, {x, y}) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3)]"
    return page.locator("#lanes").evaluate(read, spot(page, lane, share))


def test_lanes_talk_time_and_turn_taking(tmp_path, page, browse):
    page.goto(browse(write_session(tmp_path / "s", names={"S2": "Bo"})))
    # Speaker, bar, time, share, turns, longest, interjects, interrupts, is interrupted
    expect(cells(page, "talk-times", 1)).to_have_text(["S1", "", "0:07", "53 %", "2", "0:04", "0", "0", "1"])
    expect(cells(page, "talk-times", 3)).to_have_text(["S3", "", "0:01", "4 %", "1", "0:01", "1", "0", "0"])
    expect(cells(page, "follows", 1)).to_have_text(["S1", "", "1", "·"])
    expect(cells(page, "interrupts", 1)).to_have_text(["S1", "", "·", "·"])
    expect(cells(page, "interrupts", 2)).to_have_text(["Bo", "1", "", "·"])
    assert [colour_at(page, 0, 2 / 13), colour_at(page, 1, 7 / 13)] == [S1_BLUE, S2_ORANGE]
    assert colour_at(page, 0, 7 / 13) != S1_BLUE
    expect(page.locator("#play")).to_be_hidden()

    page.click("summary")
    with page.expect_download() as download:
        page.get_by_role("link", name="csv").click()
    assert download.value.suggested_filename == "s.csv"
    assert download.value.path().read_bytes().decode() == Timeline.load(tmp_path / "s").export("csv")


def test_a_running_session_is_followed_corrected_and_named(tmp_path, page, browse):
    def turn(number, speaker, start, end):
        log.append(Turn(at=end, id=number, speaker=speaker, start=start, end=end, open=False))

    with SessionLog(tmp_path) as log:
        log.append(session_start())
        page.goto(browse(tmp_path))
        expect(page.locator("#empty")).to_be_visible()
        turn(1, "S1", 0, 30)
        turn(2, "S2", 30, 50)
        turn(3, "S3", 50, 60)
        expect(page.locator("#status")).to_have_text("Live")
        expect(page.locator(".head")).to_have_count(3)

        page.get_by_label("Name of S3").press_sequentially("Cy")
        turn(2, "S1", 30, 50)  # a correction, in the middle of typing
        log.append(Merge(at=60, speaker="S2", into="S1"))
        expect(page.locator(".head")).to_have_count(2)
        assert colour_at(page, 0, 40 / 120) == S1_BLUE
        page.keyboard.type("d\n")
        while not log_requested_names(log):
            page.wait_for_timeout(20)
        expect(cells(page, "talk-times", 2).first).to_have_text("Cyd")

        log.append(Retract(at=60, id=1))
        log.append(Gap(at=600, start=60, end=600, reason="paused"))
        expect(page.locator("#range")).to_have_text("8:02 to 10:02")
        log.append(SessionEnd(at=600))
    expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#facts")).to_contain_text("2 speakers · 2 turns")


def test_keys_alone_select_zoom_and_name(tmp_path, page, browse):
    page.goto(browse(write_session(tmp_path / "s")))
    expect(page.locator(".head")).to_have_count(3)
    for key, selection in [
        ("ArrowRight", "S1: 0:00.5 to 0:04.0"),
        ("Shift+ArrowRight", "S1: 0:09.0"),
        ("ArrowDown", "S2: 0:03.0"),
        ("ArrowRight", "S3: 0:05.0"),
        ("Home", "S1: 0:00.5"),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#selection")).to_contain_text(selection)
    for keys, shown in [("+", "0:00 to 0:07"), ("]]", "0:07 to 0:13"), ("0", "0:00 to 0:13")]:
        page.keyboard.type(keys)
        expect(page.locator("#range")).to_have_text(shown)
    page.keyboard.type(f"n{AWKWARD_NAMES[1]}\n")
    expect(cells(page, "talk-times", 1).first).to_have_text(AWKWARD_NAMES[1])
    page.keyboard.type("nnever mind")
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert Timeline.load(tmp_path / "s").names == {"S1": AWKWARD_NAMES[1]}


def test_a_click_plays_a_turn_and_a_button_one_speaker(tmp_path, page, browse):
    turns = [("S1", 1, 2), ("S2", 3, 4), ("S1", 8, 9)]
    page.add_init_script(
        """window.heard = [];
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (when) {
          heard.push(this.buffer.getChannelData(0).some((sample) => sample > 0.001) && this.buffer.duration);
          start.call(this, when);
        };"""
    )
    asked = []
    page.on("request", lambda request: asked.extend(map(float, re.findall(r"start=([\d.]+)", request.url))))
    page.goto(browse(write_session(tmp_path / "s", turns, start=session_start([demo.MEETING]))))

    with page.expect_request(re.compile(r"start=7\.9")):
        page.get_by_label("Play only S1").click()
    expect(page.locator("#play")).to_have_text("Play")
    with page.expect_request(re.compile(r"start=2\.9")):
        page.click("#lanes", position=spot(page, 1, 0.35))
    expect(page.locator("#selection")).to_contain_text("S2")
    expect(page.locator("#play")).to_have_text("Play")
    assert asked == pytest.approx([0.9, 7.9, 2.9])
    assert page.evaluate("heard") == pytest.approx([1.2] * 3, abs=0.01)


def test_the_exported_page_is_one_file_in_which_names_stay_text(tmp_path, page):
    names = {f"S{number}": name for number, name in enumerate(AWKWARD_NAMES)}
    turns = [(speaker, index, index + 1) for index, speaker in enumerate(names)]
    Timeline.load(write_session(tmp_path / "s", turns, names, session_start([demo.MEETING]))).save(tmp_path / "s.html")
    assert demo.MEETING.name not in (tmp_path / "s.html").read_text(encoding="utf-8")
    page.goto((tmp_path / "s.html").as_uri())
    for row, name in enumerate(AWKWARD_NAMES[:3], 1):
        expect(cells(page, "follows", row).first).to_have_text(name)
    expect(page.locator("img")).to_have_count(0)
    expect(page.get_by_label("Name of S0")).not_to_be_editable()


def test_eight_hours_are_drawn_without_an_element_for_each_turn(tmp_path, page, browse):
    synthetic_session.write_session(tmp_path, hours=8)
    page.goto(browse(tmp_path))
    expect(page.locator("#facts")).to_contain_text(f"{len(Timeline.load(tmp_path).turns):,} turns")
    page.hover("#lanes", position=spot(page, 0, 0.75))
    page.mouse.wheel(0, -1500)
    expect(page.locator("#range")).to_have_text(re.compile(r"5:5\d:\d\d to 6:0\d:\d\d"))
    assert page.locator("*").count() < 1000


def test_another_site_cannot_read_change_or_frame_the_session(tmp_path, page, browse):
    session = write_session(tmp_path / "s", start=session_start([demo.MEETING]))
    address = browse(session)  # as if even the secret address had leaked
    (tmp_path / "index.html").write_text(f'<iframe src="{address}"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    answered = page.evaluate(
        """(address) => Promise.allSettled([
          fetch(address + "export/json"),
          fetch(address + "audio?start=1&end=2", { mode: "no-cors" }),
          fetch(address + "name", { method: "POST", mode: "no-cors", body: '{"speaker": "S1", "name": "x"}' }),
        ]).then((results) => results.filter(({ status }) => status === "fulfilled").length)""",
        address,
    )
    assert answered == 0
    assert page.frame_locator("iframe").locator("#lanes").count() == 0
    assert not Timeline.load(session).names
