from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from axdup.fs import progress


def noting(heard):
    return SimpleNamespace(stage=lambda name, *_: heard.append(name), advance=heard.append)


def test_helpers_report_to_the_listener_but_other_work_keeps_its_own():
    ours, theirs = [], []

    def other_work():
        with progress.shown_to(noting(theirs)):
            progress.stage("Theirs")
            progress.advance(2)

    with ThreadPoolExecutor() as threads, progress.shown_to(noting(ours)):
        progress.stage("Ours")
        threads.submit(other_work).result()
        threads.submit(progress.stage, "Nobody's").result()
        threads.submit(progress.advance, 1).result()
    progress.advance(3)
    assert (ours, theirs) == (["Ours", 1], ["Theirs", 2])
