"""Which pairs are worth decoding, whatever the times of their key frames."""

import io
from functools import cache

import pytest

from axdup.match.videos.candidates import leads_of_parts
from axdup.media.videos.outline import outline
from tests.support.videos import RATE, encoded, scene


def outlined(footage, key_seconds):
    return outline(io.BytesIO(encoded(footage, key_seconds=key_seconds)))


@cache
def whole(key_seconds):
    return outlined(scene(0, 10), key_seconds)


@pytest.mark.parametrize("key_seconds", [0.5, 0.8, 1])
def test_a_key_frame_each_second_or_sooner_spares_decoding_another_scene(key_seconds):
    assert leads_of_parts([whole(key_seconds), outlined(scene(1, 6), key_seconds)]) == {}


@pytest.mark.parametrize("key_seconds", [0.5, 0.8, 1, 2, 10])
def test_a_part_is_proposed_even_if_its_key_frames_fall_between_those_of_the_whole(key_seconds):
    footage = scene(0, 10)
    first = round(min(key_seconds * 1.5, 4) * RATE)
    part = footage[first : first + 5 * RATE]
    assert leads_of_parts([whole(key_seconds), outlined(part, key_seconds)]) == {1: [0]}
