"""Reports that are written by hand, and a review of them in this process. Neither costs a scan."""

import io
import json
from collections import defaultdict
from dataclasses import replace
from wsgiref.util import setup_testing_defaults

from blake3 import blake3

from axdup.catalogue.state_folder import State
from axdup.model import json_text
from axdup.model.report import Group, Member, Report, Stats
from axdup.review.review import open_review
from axdup.scanning import report_json
from axdup.web.app import make_app
from axdup.web.routing import Served
from tests.support.reviewing import Review


def digest(path):
    return blake3(path.read_bytes()).hexdigest()


def _members(root, names):
    keeper, *others = (Member(str(root / n), (root / n).stat().st_size, False) for n in names)
    return [replace(keeper, keep=True, reason="oldest"), *others]


def copies(root, *names):
    return Group("exact", digest(root / names[0]), 0, tuple(_members(root, names)))


def versions(root, *names):
    files = [
        replace(file, digest=digest(root / file.path), kind="same-photo")
        for file in _members(root, names)
    ]
    return Group("same-photo", files[0].digest, 0, tuple(files))


def with_file(group, place, **fields):
    files = list(group.files)
    files[place] = replace(files[place], **fields)
    return replace(group, files=tuple(files))


def all_copies(root):
    """A group for each content that has several files. The first by name is its keeper."""
    by_content = defaultdict(list)
    for path in sorted(root.rglob("*.*")):
        by_content[digest(path)].append(path)
    return [copies(root, *paths) for paths in by_content.values() if len(paths) > 1]


def report_file(root, *groups):
    report = Report((str(root),), Stats(0, 0, 0), (), ())
    file = root.parent / "report.json"
    file.write_text("".join(report_json.render(report, map(json_text.encode, groups))))
    return file


class Routes(Review):
    """What the page can ask, without a server. It cannot clean or undo."""

    def __init__(self, axdup, report=None):
        self._app = make_app(Served(open_review(State(axdup.state), report and str(report))))

    def in_bulk(self, action, folder="", **filters):
        """Makes the choice, and returns its preview."""
        asked = {"action": action, "filters": filters, "folder": str(folder), "override": False}
        shown = self.post("bulk/preview", **asked)
        self.post("bulk", **asked, key=shown["key"])
        return shown

    def request(self, method, path, body=None):
        path, _, query = path.partition("?")
        data, answer = json.dumps(body).encode(), []
        environment = {
            "REQUEST_METHOD": method,
            "PATH_INFO": f"/{path}",
            "QUERY_STRING": query,
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(data)),
            "wsgi.input": io.BytesIO(data),
        }
        setup_testing_defaults(environment)
        body = b"".join(self._app(environment, lambda *start: answer.extend(start)))
        return int(answer[0].split()[0]), dict(answer[1]), body


def related(kind, root, *names):
    """A burst, or a photo and the pictures that it is inside."""
    group = versions(root, *names)
    return replace(group, kind=kind, files=tuple(replace(f, kind=kind) for f in group.files))
