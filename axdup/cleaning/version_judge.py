"""Give a judge of versions what the state folder remembers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from axdup.catalogue.picture_store import PictureStore
from axdup.catalogue.state_folder import State
from axdup.catalogue.video_store import VideoStore
from axdup.match.judge_version import Judge


@contextmanager
def judges_in(state: State, *, videos: bool) -> Iterator[Callable[[], Judge]]:
    """Yields what makes a judge, since each answers for one moment only."""
    with ExitStack() as stack:
        pictures = stack.enter_context(PictureStore(str(state.workdir)))
        store = stack.enter_context(VideoStore(str(state.workdir))) if videos else None
        yield partial(Judge, pictures, store)
