import pytest

from axdup.model.packed import Packed


@pytest.mark.parametrize("count", [1, 2_047, 2_048, 2_049, 5_000])
def test_it_reads_like_the_list_that_it_was_made_from(count):
    items = [(number, f"\udcff{number}") for number in range(count)]
    packed = Packed(items)
    assert (len(packed), list(packed), packed[1:-1]) == (count, items, items[1:-1])
    assert [packed[x] for x in (0, count // 2, -1)] == [items[x] for x in (0, count // 2, -1)]
    assert packed == tuple(items) and packed != items[1:]
    with pytest.raises(IndexError):
        packed[count]
