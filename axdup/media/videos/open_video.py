"""Open a video so that FFmpeg reads that one file and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

# FFmpeg goes by content, so a playlist named .mp4 would have it open whatever that lists.
_FORMATS = "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo,ogg"
_MOST_PIXELS = 8192 * 8192


class UnreadableVideo(Exception):
    """The message says why, in a sentence without its full stop."""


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
        raise UnreadableVideo("It is not a video in a known format, or it is damaged") from None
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
            raise UnreadableVideo("Its picture is in an unknown codec")
        if stream.width * stream.height > _MOST_PIXELS:
            raise UnreadableVideo("Over the limit of 8,192 x 8,192 pixels for a video")
        if not stream.codec_context.is_open:
            stream.codec_context.thread_count = 1  # several videos are decoded at once
        return stream
    raise UnreadableVideo("It has no picture")


def origin(stream: VideoStream) -> float:
    """The time that the file gives to the first frame that plays."""
    return float((stream.start_time or 0) * (stream.time_base or 0))


def frame_seconds(stream: VideoStream) -> float:
    """For frames that do not say how long they last."""
    return 1 / float(stream.average_rate or stream.guessed_rate or 25)
