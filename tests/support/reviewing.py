"""A running `axdup review`, and photos to review."""

import http.client
import io
import json
import signal
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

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

    def files(self, kind):
        """{the end of its path: (its group, itself)} for each file in groups of a kind."""
        ids = ",".join(f"{number}.99" for number in self.get(f"ids?kind={kind}")["ids"])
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
        return self.post(f"{choice}/{group['id']}/{file['id']}", expect, seen=seen)


@contextmanager
def reviewing(axdup, *arguments):
    process = axdup.start("review", *(arguments or ["--no-browser"]))
    try:
        address = process.stdout.readline().decode().strip()
        assert address, process.stderr.read()
        yield Review(address)
    finally:
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    assert b"Traceback" not in errors, errors.decode()
    assert process.returncode == 130
