"""Scans share reports, and a report goes with the last scan that has it."""

from axdup.catalogue.scans import Findings, GroupRow, Scan, ScanStore, timestamp
from axdup.model.report import Report, Run, Stats
from axdup.model.settings import Settings


def found(name):
    report = Report(("/",), Stats(2, 2, 1), (), ())
    groups = [GroupRow("exact", name, 1, "{}", "")]
    return Findings(report=report, groups=groups, headline=name, listing=name)


def add(store, findings):
    number = store.next_number()
    scan = Scan(number=number, time=timestamp(number), settings=Settings(("/",)), run=Run(0, 0, 0))
    store.record(scan, findings)


def stored(store):
    return [digest for (digest,) in store.db.execute("SELECT digest FROM groups ORDER BY digest")]


def test_a_report_stays_while_a_scan_has_it_or_it_is_the_latest_comparison(tmp_path):
    with ScanStore(str(tmp_path)) as store:
        add(store, found("a"))
        store.record_unlisted(found("x"))
        add(store, found("b"))
        add(store, store.scans()[0].report)
        assert (store.drop_old(2), stored(store)) == (1, ["a", "b", "x"])
        assert (store.drop_old(1), stored(store)) == (1, ["a", "x"])
        store.record_unlisted(found("y"))
        assert stored(store) == ["a", "y"]
        assert [(scan.number, scan.headline) for scan in store.scans()] == [(3, "a")]
