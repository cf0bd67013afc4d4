import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from facesketch.web.cache import Cache


def test_what_was_derived_goes_before_its_item_and_with_it():
    cache = Cache(100, 60)
    first, second = cache.add("first", 30), cache.add("second", 30)
    for name in "ab":
        cache.put((first, name), name, 30)
    assert [cache.get(key, str) for key in [(second,), (first, "a"), (first, "b")]] == [None, "a", "b"]
    cache.put((first, "c"), "c", 30)
    assert [cache.get(key, str) for key in [(first,), (first, "a"), (first, "c")]] == ["first", None, "c"]
    cache.forget((first,))
    cache.put((first, "late"), "late", 1)
    assert cache.size == 0
    with pytest.raises(HTTPException, match="410"):
        cache.require(first, str, "photo")


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 150)), min_size=1))
def test_the_limit_holds_but_for_the_newest_item(steps):
    cache = Cache(100, 60)
    id, own_size = cache.add("item", 1), 1
    for number, (derived, size) in enumerate(steps):
        if derived:
            cache.put((id, str(number)), "derived", size)
        else:
            id, own_size = cache.add("item", size), size
        assert cache.get((id,), str) == "item"
        assert cache.size <= max(100, own_size)
