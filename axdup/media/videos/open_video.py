"""In the decoder's child: open a video so that FFmpeg reads that one file and nothing else."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from axdup.fs.errors import CHANGED, Refused, reason
from axdup.fs.hashed_reads import HashedReads
from axdup.fs.opened import Opened
from axdup.media.worker import File
from axdup.model.pictures import UndecodableError

# FFmpeg goes by content, so a playlist named .mp4 would have it open whatever that lists.
_FORMATS = "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo,ogg"
_MOST_PIXELS = 8192 * 8192

_digests: dict[tuple[int, ...], str] = {}  # by stamp


def call_with_files(
    function: Callable[..., object], files: Sequence[File], arguments: Sequence[object]
) -> object:
    """A video is hashed as it is read, so neither a result nor an error counts until the end."""
    with ExitStack() as stack:
        held = [stack.enter_context(Opened(path)) for path, _ in files]
        reads = [HashedReads(file, _digests.get(file.lasting_stamp() or ())) for file in held]
        readers = list(map(io.BufferedReader, reads))
        try:
            return function(*readers, *arguments)
        finally:
            for file, read, (_, digest) in zip(held, reads, files, strict=True):
                _require_digest(file, read, digest)


def _require_digest(file: Opened, read: HashedReads, digest: str) -> None:
    try:
        found = read.digest()
        file.require_untouched()
    except Refused:
        raise Refused(CHANGED) from None
    except OSError as error:
        raise Refused(reason(error)) from None
    if stamp := file.lasting_stamp():
        _digests[stamp] = found
    if found != digest:
        raise Refused(CHANGED)


@contextmanager
def opened(file: IO[bytes], **options: str) -> Iterator[InputContainer]:
    file.seek(0)
    limits = options | {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
    try:
        container = av.open(
            file, "r", container_options=limits, metadata_errors="replace", buffer_size=2**18
        )
    except MemoryError:  # which says nothing about the file
        raise
    except av.FFmpegError:
        raise UndecodableError("It is not a video in a known format, or it is damaged") from None
    with container:
        yield container


def is_movie(container: InputContainer) -> bool:
    """Whether it is an MP4, a MOV or a 3GP, which are made of boxes."""
    return container.format.name.startswith("mov")


def picture_stream(container: InputContainer) -> VideoStream:
    """The first that is no cover picture."""
    for stream in container.streams.video:
        if Disposition.attached_pic in stream.disposition:
            continue
        if stream.codec_context is None:
            raise UndecodableError("Its picture is in an unknown codec")
        if stream.width * stream.height > _MOST_PIXELS:
            raise UndecodableError("Over the limit of 8,192 x 8,192 pixels for a video")
        if not stream.codec_context.is_open:
            stream.codec_context.thread_count = 1  # several videos are decoded at once
        return stream
    raise UndecodableError("It has no picture")


def origin(stream: VideoStream) -> float:
    """The time that the file gives to the first frame that plays."""
    return float((stream.start_time or 0) * (stream.time_base or 0))


def frame_seconds(stream: VideoStream) -> float:
    """For frames that do not say how long they last."""
    return 1 / float(stream.average_rate or stream.guessed_rate or 25)
