"""Each export, `label`, `score` and the page, on made-up sessions of one and of eight hours. Needs chromium."""

import json
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import soundfile

from live_aib import demo
from live_aib.downstream.formats import EXPORTS, SOUNDS
from tools.browser import browsing, chromium
from tools.speed.process import command_cost
from tools.synthetic_session import whisper_transcript, write_session
from tools.tables import print_header, print_row

HOURS = (1, 8)
FRAMES = 60
PAN_ONE_FRAME = """() => {
  lanes.dispatchEvent(new WheelEvent("wheel", { deltaX: 1 }));
  return new Promise(requestAnimationFrame);
}"""


def page_costs(session: Path) -> dict[str, str]:
    """CPU time of the page's main thread."""
    with browsing(session) as address, chromium(shutil.which("chromium") or "chromium") as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        tab = page.context.new_cdp_session(page)
        tab.send("Performance.enable", {"timeDomain": "threadTicks"})

        def milliseconds() -> float:
            metrics = {metric["name"]: metric["value"] for metric in tab.send("Performance.getMetrics")["metrics"]}
            return 1000 * float(metrics["TaskDuration"])

        page.goto(address)
        page.wait_for_selector("#follows td")
        loaded = milliseconds()
        for _ in range(FRAMES):
            page.evaluate(PAN_ONE_FRAME)
        frame = (milliseconds() - loaded) / FRAMES
        return {"the page, opening": f"{loaded:.0f} ms", "the page, a frame with every turn in view": f"{frame:.0f} ms"}


def write_inputs(folder: Path, hours: int) -> None:
    """A session, its transcript, and for its audio the four-channel demo meeting over and over."""
    write_session(folder, hours, audio=("audio.flac",))
    (folder / "whisper.json").write_text(json.dumps(whisper_transcript(hours)))
    audio, rate = soundfile.read(demo.MEETING, dtype="int16")
    with soundfile.SoundFile(folder / "audio.flac", "w", rate, audio.shape[1], compression_level=0) as file:
        for _ in range(hours * 3600 * rate // len(audio) + 1):
            file.write(audio)


def costs(folder: Path) -> dict[str, object]:
    rows = {f"`{format}`": command_cost("export", folder, "--format", format) for format in EXPORTS}
    for format in SOUNDS:
        rows[f"`{format}`"] = command_cost("export", folder, "--format", format, "--out", folder / format)
        shutil.rmtree(folder / format)
    rows["`score`"] = command_cost("score", folder / "turns.rttm", folder)
    rows["`name`"] = command_cost("name", folder, "S1", "Chair")
    rows["`label`, to JSON"] = command_cost("label", folder, folder / "whisper.json")
    rows["`label`, to SRT"] = command_cost("label", folder, folder / "whisper.json", "--out", folder / "out.srt")
    rows["`label`, from SRT"] = command_cost("label", folder, folder / "out.srt")
    return rows | page_costs(folder)


def one_and_eight_hours(meeting: Path, scratch: Path) -> None:
    columns = []
    for hours in HOURS:
        with tempfile.TemporaryDirectory(dir=scratch) as folder, ProcessPoolExecutor(1) as other_process:
            other_process.submit(write_inputs, Path(folder), hours).result()  # so that this one stays small
            columns.append(costs(Path(folder)))
    print_header("", *(f"{hours} h" for hours in HOURS))
    for row in columns[0]:
        print_row(row, *(column[row] for column in columns))
