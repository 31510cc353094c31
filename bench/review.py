"""`axdup review` on 20,000 groups, in headless Chromium."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.measure import ROUNDS, target
from tests.support.long_report import write_report
from tests.support.pictures import picture
from tests.support.project import BIN

_GROUPS = 20_000
_REAL = 200  # the groups that the scrolling passes have real files
_SCROLL = """async () => {
  const times = [];
  for (let frame = 0; frame < 600; frame++) {
    scrollBy(0, 60);
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, n) => time - times[n]);
}"""


def _round(report: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=report.parent) as state, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        command = ["review", "--no-browser", f"--report={report}", f"--state={state}"]
        started = time.perf_counter()
        with subprocess.Popen(
            [BIN / "axdup", *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdout
            address = server.stdout.readline().strip()
            printed = time.perf_counter()
            page.goto(address)
            page.locator(".card").first.wait_for()
            shown = time.perf_counter()
            page.locator(".thumb img").first.wait_for()
            pictured = time.perf_counter()
            frames = page.evaluate(_SCROLL)
            server.terminate()
    return {
        "seconds to the address": printed - started,
        "seconds to the first screen": shown - printed,
        "seconds to the first thumbnail": pictured - printed,
        "median frame, ms": statistics.median(frames),
        "% of frames over 34 ms": 100 * sum(frame > 34 for frame in frames) / len(frames),
    }


def main(work: Path) -> None:
    root = work / "review"
    for number in range(_REAL):
        first, copy = (root / f"{side}/{number // 100}/{number}.jpg" for side in ("2024", "backup"))
        if not copy.exists():
            for path in first, copy:
                os.makedirs(path.parent, exist_ok=True)
            picture(number).resize((4000, 3000)).save(first)
            shutil.copy(first, copy)
    write_report(report := work / "review.json", root, _GROUPS)
    rounds = [_round(report) for _ in range(ROUNDS)]
    medians = {name: statistics.median(r[name] for r in rounds) for name in rounds[0]}
    print(f"\n{_GROUPS:,} groups of 12-megapixel JPEGs, with an empty cache")
    for name, value in medians.items():
        print(f"  {name:34}{value:8.2f}")
    target(
        "first screen, as a share of a second", medians["seconds to the first screen"], at_most=1
    )
    target("% of frames over 34 ms", medians["% of frames over 34 ms"], at_most=5)
