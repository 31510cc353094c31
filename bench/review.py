"""`axdup review` in headless Chromium: scrolling, and how it grows with the groups."""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from bench.measure import ROUNDS, target
from tests.support.long_report import write_report
from tests.support.pictures import picture
from tests.support.project import BIN

_GROUPS = 20_000
_REAL = 200  # the groups that the scrolling passes have real files
_FEW, _SOME, _MANY = 2_000, 10_000, 100_000
_SCROLL = """async () => {
  const times = [];
  for (let frame = 0; frame < 600; frame++) {
    scrollBy(0, 60);
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, n) => time - times[n]);
}"""
# In the page, since Playwright notices a card only when it next polls and the page is idle.
_NOTE_FIRST_SCREEN = """window.firstScreen = new Promise((done) => {
  const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
  const look = () => document.querySelector(".card") && painted();
  new MutationObserver(look).observe(document, { childList: true, subtree: true });
})"""
_HAS_TOTALS = """() => document.querySelector(".headline")?.textContent.includes("can be freed")"""


@contextmanager
def _serving(report: Path) -> Iterator[tuple[str, int]]:
    """The address and the process id of a review with an empty state folder."""
    with tempfile.TemporaryDirectory(dir=report.parent) as state:
        command = ["review", "--no-browser", f"--report={report}", f"--state={state}"]
        with subprocess.Popen(
            [BIN / "axdup", *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdout
            try:
                yield server.stdout.readline().strip(), server.pid
            finally:
                server.terminate()


def _round(browser: Browser, report: Path) -> dict[str, float]:
    with browser.new_page() as page:
        started = time.perf_counter()
        with _serving(report) as (address, _):
            printed = time.perf_counter()
            page.goto(address)
            page.locator(".card").first.wait_for()
            shown = time.perf_counter()
            page.locator(".thumb img").first.wait_for()
            pictured = time.perf_counter()
            frames = page.evaluate(_SCROLL)
    return {
        "seconds to the address": printed - started,
        "seconds to the first screen": shown - printed,
        "seconds to the first thumbnail": pictured - printed,
        "median frame, ms": statistics.median(frames),
        "% of frames over 34 ms": 100 * sum(frame > 34 for frame in frames) / len(frames),
    }


def _scrolling(browser: Browser, work: Path) -> None:
    root = work / "review"
    for number in range(_REAL):
        first, copy = (root / f"{side}/{number // 100}/{number}.jpg" for side in ("2024", "backup"))
        if not copy.exists():
            for path in first, copy:
                os.makedirs(path.parent, exist_ok=True)
            picture(number).resize((4000, 3000)).save(first)
            shutil.copy(first, copy)
    write_report(report := work / "review.json", root, _GROUPS)
    rounds = [_round(browser, report) for _ in range(ROUNDS)]
    medians = {name: statistics.median(r[name] for r in rounds) for name in rounds[0]}
    print(f"\n{_GROUPS:,} groups of 12-megapixel JPEGs, with an empty cache")
    for name, value in medians.items():
        print(f"  {name:34}{value:8.2f}")
    target(
        "first screen, as a share of a second", medians["seconds to the first screen"], at_most=1
    )
    target("% of frames over 34 ms", medians["% of frames over 34 ms"], at_most=5)


def _small_files(work: Path, groups: int) -> Path:
    """The report of so many pairs of real files."""
    root, report = work / f"review-{groups}", work / f"review-{groups}.json"
    if not report.exists():
        for number in range(groups):
            for side in "2024", "backup":
                path = root / f"{side}/{number // 100}/{number}.jpg"
                if number % 100 == 0:
                    os.makedirs(path.parent, exist_ok=True)
                path.write_bytes(b"%d" % number)
        write_report(report, root, groups)
    return report


def _ask(address: str, route: str, **body: object) -> Any:
    """A POST if there is a body."""
    _, host, base, *_ = urlsplit(address)
    headers = {"Origin": f"http://{host}", "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(host)) as connection:
        method, data = ("POST", json.dumps(body)) if body else ("GET", None)
        connection.request(method, base + route, data, headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)


def _processor_seconds(process: int) -> float:
    times = psutil.Process(process).cpu_times()
    return float(times.user + times.system)


def _first_screen(page: Page, address: str) -> float:
    """Seconds from opening the address until the first cards are painted."""
    page.add_init_script(_NOTE_FIRST_SCREEN)
    page.goto(address, wait_until="commit")
    return float(page.evaluate("firstScreen")) / 1000


def _session(browser: Browser, report: Path, groups: int) -> dict[str, float]:
    """Seconds for each step, and the server's peak memory."""
    found = {}

    @contextmanager
    def timing(step: str) -> Iterator[None]:
        started, used = time.perf_counter(), _processor_seconds(server)
        yield
        found[step] = time.perf_counter() - started
        found[f"{step} (CPU)"] = _processor_seconds(server) - used

    started = time.perf_counter()
    with _serving(report) as (address, server):
        found["start"] = time.perf_counter() - started
        found["start (CPU)"] = _processor_seconds(server)
        with browser.new_page() as page:
            found["first screen"] = _first_screen(page, address)
            with timing("totals, after that"):
                page.wait_for_function(_HAS_TOTALS, polling=20, timeout=600_000)
        for route in "piles", "pairs?count=1":  # lets the page's last requests for these end
            _ask(address, route)
        with timing("filter"):
            listed = _ask(address, "ids?path=backup+7.jpg&status=open&count=10")
            _ask(address, f"groups?ids={','.join(f'{key}.12' for key in listed['keys'])}")
        assert listed["total"] == groups // 10
        with timing("one choice, with new totals"):
            _ask(address, f"keeper/{listed['keys'][0]}/1", seen=[0, 1])
            _ask(address, "overview")
        folder = str(report.with_suffix("") / "backup")
        choice = {"action": "prefer", "folder": folder, "override": False, "filters": {}}
        with timing("bulk choice"):
            key = _ask(address, "bulk/preview", **choice)["key"]
            step = _ask(address, "bulk", key=key, **choice)["step"]
        assert step["groups"] == groups - 1
        with timing("totals, after the bulk choice"):
            _ask(address, "overview")
        status = Path(f"/proc/{server}/status").read_text()
        found["peak MB"] = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return found


def _growth(browser: Browser, work: Path, rounds: int = ROUNDS) -> None:
    reports = {groups: _small_files(work, groups) for groups in (_FEW, _SOME, _MANY)}
    runs = [
        {n: _session(browser, report, n) for n, report in reports.items()} for _ in range(rounds)
    ]
    medians = {
        step: {groups: statistics.median(run[groups][step] for run in runs) for groups in reports}
        for step in runs[0][_FEW]
    }
    print(f"\n{'Seconds, by the number of groups':40}" + "".join(f"{n:10,}" for n in reports))
    for step, values in medians.items():
        print(f"  {step:38}" + "".join(f"{value:10.2f}" for value in values.values()))
    for step, fewer, limit in (
        ("first screen", _FEW, 1.5),
        ("filter", _SOME, 12),
        ("bulk choice", _SOME, 12),
    ):
        ratio = medians[step][_MANY] / medians[step][fewer]
        target(f"{step}, {_MANY:,} groups over {fewer:,}", ratio, at_most=limit)
    for step in "totals, after that", "bulk choice", "totals, after the bulk choice":
        ratio = medians[step][_MANY] / medians["start"][_MANY]
        target(f"{step}, of the start, at {_MANY:,} groups", ratio, at_most=1)
    target(f"the server's MB at {_MANY:,} groups", medians["peak MB"][_MANY], at_most=600)


def main(work: Path) -> None:
    if not (program := shutil.which("chromium-headless-shell")):
        print("Skipped, since it needs chromium-headless-shell.")
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        _scrolling(browser, work)
        _growth(browser, work)
