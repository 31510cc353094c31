"""What passes between the command and the build script on its private server."""

import os
import pickle
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from axdup.catalogue.state_folder import State
from axdup.engine.server import Host, hosting, recorded
from axdup.engine.variables import RUN_DIR
from axdup.fs import progress
from axdup.model import stored_json
from axdup.model.errors import AxdupError
from axdup.model.settings import Settings
from axdup.scanning.history import Place

if TYPE_CHECKING:
    from axdup.scanning.survey import Survey

_SCRIPT = "axdup.pipeline.build_command"
# Files in the server's private folder.
_REQUEST, _SURVEY, _REFUSAL = "request.json", "survey.pickle", "refusal"


@dataclass(frozen=True)
class Request:
    settings: Settings
    urd_list: str
    number: int
    places: tuple[Place, ...]
    release: str
    started: float


class PipelineServer:
    """The command's side. It runs the pipeline once, and need not be started at all."""

    def __init__(self, state: State, request: Request) -> None:
        self._state, self._request = state, request
        self._stack = ExitStack()
        self._host: Host | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def has_started(self) -> bool:
        return self._host is not None

    def start(self) -> Host:
        if not self._host:
            text = stored_json.dumps(self._request)
            self._host = self._stack.enter_context(hosting(self._state, _SCRIPT, text))
            self._stack.enter_context(recorded(self._state, self._host))
        return self._host

    def give(self, survey: "Survey | None") -> None:
        """The pipeline starts now. With None, it makes a survey of its own."""
        host = self.start()
        with open(host.run_dir / "unfinished", "wb") as file:
            pickle.dump(survey, file, 5)
        os.rename(file.name, host.run_dir / _SURVEY)

    def wait(self, listener: progress.Listener | None) -> tuple[int, str]:
        """Returns the exit code and the log. The server has ended by then."""
        host = self.start()
        with self._stack:
            code = host.wait(listener)
            if (refusal := host.run_dir / _REFUSAL).exists():
                raise AxdupError(refusal.read_text())
            return code, host.log()


def read_request() -> Request:
    return stored_json.loads(Path(os.environ[RUN_DIR], _REQUEST).read_bytes(), Request)


def wait_for_survey() -> str:
    """Returns its file. If the command dies first, the host ends this process."""
    path = os.path.join(os.environ[RUN_DIR], _SURVEY)
    while not os.path.exists(path):
        time.sleep(0.005)
    return path


def load_survey(path: str) -> "Survey | None":
    with open(path, "rb") as file:
        survey: Survey | None = pickle.load(file)
    os.unlink(path)  # its folder may be held in memory
    return survey


def refuse(message: str) -> None:
    Path(os.environ[RUN_DIR], _REFUSAL).write_text(message)
