"""A running `axdup review`, and photos to review."""

import http.client
import io
import json
import os
import signal
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.helpers import wait_for
from tests.support.pictures import picture


def jpeg(seed, width=480, **options):
    buffer = io.BytesIO()
    picture(seed).resize((width, width * 2 // 3)).save(buffer, "JPEG", quality=90, **options)
    return buffer.getvalue()


class Review:
    def __init__(self, address):
        self.address = address
        parts = urlsplit(address)
        self.host, self.port, self.base = parts.netloc, parts.port, parts.path

    def request(self, method, path, body=None, base=None, **headers):
        headers = {"Origin": f"http://{self.host}", "Content-Type": "application/json", **headers}
        with closing(http.client.HTTPConnection(self.host)) as connection:
            connection.request(
                method,
                (self.base if base is None else base) + path,
                None if body is None else json.dumps(body),
                {name: value for name, value in headers.items() if value is not None},
            )
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def get(self, path):
        status, _, body = self.request("GET", path)
        assert status == 200, body
        return json.loads(body)

    def post(self, path, expect=200, **body):
        status, _, answer = self.request("POST", path, body)
        assert status == expect, answer
        return json.loads(answer)

    def work(self, what, **body):
        """Starts "apply" or "undo", and gives the work as it has ended."""
        self.post(f"work/{what}", **body)
        return wait_for(lambda: not (work := self.get("work")["work"])["running"] and work)

    def files(self, kind):
        """{the end of its path: (its group, itself)} for each file in groups of a kind."""
        ids = ",".join(f"{key}.99" for key in self.get(f"ids?kind={kind}")["keys"])
        return {
            f"{file['folder'].rpartition('/')[2]}/{file['name']}": (group, file)
            for group in (self.get(f"groups?ids={ids}")["groups"] if ids else [])
            for file in group["files"]
        }

    def fates(self, kind="exact"):
        return {name: file["fate"] for name, (_, file) in self.files(kind).items()}

    def choose(self, choice, name, kind="exact", expect=200, seen=None):
        group, file = self.files(kind)[name]
        seen = seen or [other["id"] for other in group["files"]]
        return self.post(f"{choice}/{group['key']}/{file['id']}", expect, seen=seen)


@contextmanager
def reviewing(axdup, *arguments):
    arguments = "review", *(arguments or ["--no-browser"])
    reader, writer = os.pipe()
    with (
        open(reader) as output,
        tempfile.NamedTemporaryFile() as log,
        axdup.running(*arguments, stdout=writer, stderr=log.fileno()) as (pid, wait),
    ):
        os.close(writer)
        address = output.readline().strip()
        assert address, Path(log.name).read_text()
        try:
            yield Review(address)
        finally:
            os.kill(pid, signal.SIGINT)
            code = wait()
        errors = Path(log.name).read_bytes()
    assert b"Traceback" not in errors, errors.decode()
    assert code == 130
