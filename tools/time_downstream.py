"""Time each export, `label` and the page on made-up sessions of one and of eight hours.

Usage: python -m tools.time_downstream SCRATCH_FOLDER   (about 2 GB there while it runs; needs chromium on PATH)
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import soundfile

from live_aib import demo
from live_aib.downstream.formats import EXPORTS, SOUNDS
from tools.browser import browsing, chromium
from tools.synthetic_session import whisper_transcript, write_session

HOURS = (1, 8)
FRAMES = 60
PAN_ONE_FRAME = """() => {
  lanes.dispatchEvent(new WheelEvent("wheel", { deltaX: 1 }));
  return new Promise(requestAnimationFrame);
}"""


def command_cost(*arguments: object) -> str:
    """CPU time and peak memory of a whole `live-aib` process."""
    process = subprocess.Popen([sys.executable, "-m", "live_aib", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MB"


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
        while file.tell() < hours * 3600 * rate:
            file.write(audio)


def costs(folder: Path) -> dict[str, str]:
    rows = {f"`{format}`": command_cost("export", folder, "--format", format) for format in EXPORTS}
    for format in SOUNDS:
        rows[f"`{format}`"] = command_cost("export", folder, "--format", format, "--out", folder / format)
        shutil.rmtree(folder / format)
    rows["`name`"] = command_cost("name", folder, "S1", "Chair")
    rows["`label`, to JSON"] = command_cost("label", folder, folder / "whisper.json")
    rows["`label`, to SRT"] = command_cost("label", folder, folder / "whisper.json", "--out", folder / "out.srt")
    rows["`label`, from SRT"] = command_cost("label", folder, folder / "out.srt")
    return rows | page_costs(folder)


def main() -> None:
    columns = []
    for hours in HOURS:
        with tempfile.TemporaryDirectory(dir=sys.argv[1]) as folder, ProcessPoolExecutor(1) as other_process:
            # A child's peak memory starts from its parent's, so this process stays small.
            other_process.submit(write_inputs, Path(folder), hours).result()
            columns.append(costs(Path(folder)))
    print("| | " + " | ".join(f"{hours} h" for hours in HOURS) + " |\n|" + " --- |" * (1 + len(HOURS)))
    for row in columns[0]:
        print(f"| {row} | " + " | ".join(column[row] for column in columns) + " |")


if __name__ == "__main__":
    main()
