"""The index of pictures, beside comparing every window with every anchor."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from axdup.match.pictures.candidates import Index, leads_of
from axdup.media.pictures.descriptors import ANCHORS, describe, orientations
from axdup.media.turns import turned
from axdup.model.pictures import SIDE, Fingerprint, Traits

TRAITS = Traits(300, 200, "JPEG", 1, False, 300, 200, False, False, False)


def drawn(seed, orientation=0, margin=0.0):
    cells = np.random.default_rng(seed).integers(0, 256, (12, 12), np.uint8)
    box = (12 * margin, 12 * margin, 12 * (1 - margin), 12 * (1 - margin))
    grey = np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), box=box))
    return Fingerprint(TRAITS, turned(grey, orientation).tobytes(), b"")


def searched(pictures):
    pairs = Index(pictures).search(dict(enumerate(pictures)))
    found = {(int(one), int(other)): cosine for one, other, cosine in pairs}
    assert len(found) == len(pairs)
    return found


def cosine_of(one, other):
    anchors = np.concatenate([orientations(anchor) for anchor in describe(other)[:ANCHORS]])
    return (describe(one) @ anchors.T).max()


versions = st.tuples(st.integers(0, 3), st.integers(0, 7), st.sampled_from([0, 0.04, 0.1, 0.2]))


@settings(max_examples=30)
@given(st.lists(versions, min_size=1, max_size=6))
def test_a_small_index_finds_exactly_the_pairs_that_look_alike(recipes):
    pictures = [drawn(*recipe) for recipe in recipes]
    expected = {
        (one, other): cosine
        for one, other in np.ndindex(len(pictures), len(pictures))
        if one != other and (cosine := cosine_of(pictures[one], pictures[other])) >= 0.8
    }
    assert searched(pictures) == pytest.approx(expected, abs=1e-4)


def test_a_large_index_finds_crops_in_every_orientation():
    originals = [drawn(seed) for seed in range(400)]
    crops = [drawn(seed, seed % 8, seed % 13 / 100) for seed in range(400)]
    pictures = originals + crops
    found = searched(pictures)
    assert {(number, number + 400) for number in range(400)} <= found.keys()
    for (one, other), cosine in found.items():
        assert 0.8 <= cosine <= cosine_of(pictures[one], pictures[other]) + 1e-4


def test_a_shared_horizon_alone_makes_no_pair():
    def landscape(seed, margin=0.0):
        grey = np.frombuffer(drawn(seed, margin=margin).grey, np.uint8).reshape(SIDE, SIDE) // 3
        grey[: SIDE // 2] += 150
        return Fingerprint(TRAITS, grey.tobytes(), b"")

    pictures = [landscape(0), landscape(1), landscape(0, margin=0.1)]
    assert cosine_of(pictures[0], pictures[1]) > 0.8
    assert {tuple(sorted(pair)) for pair in searched(pictures)} == {(0, 2)}


def test_hundreds_that_look_alike_each_get_a_few_leads():
    pictures = [drawn(0)] * 600
    pairs = Index(pictures).search(dict(enumerate(pictures)))
    assert np.bincount(pairs[:, 0].astype(int)).max() <= 24
    leads = leads_of([pairs])
    assert leads.keys() == set(range(1, 600))
    assert all(better[0] == 0 and len(better) <= 12 for better in leads.values())


def test_an_index_of_nothing_finds_nothing():
    assert leads_of([Index([]).search({0: drawn(0)})]) == {}
