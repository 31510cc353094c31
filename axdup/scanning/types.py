"""Which of a walk's files are pictures, and which are videos."""

import os
from collections.abc import Callable

import numpy as np

from axdup.model.files import Files, Mask
from axdup.model.filetypes import is_picture, is_video


def pictures_in(files: Files) -> Mask:
    return _named(files, is_picture)


def videos_in(files: Files) -> Mask:
    return _named(files, is_video)


def _named(files: Files, is_wanted: Callable[[str], bool]) -> Mask:
    names = os.fsdecode(files.names).split("\0")[:-1]
    return np.fromiter(map(is_wanted, names), np.bool_, len(files))
