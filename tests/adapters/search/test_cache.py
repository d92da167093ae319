import pytest

from core.adapters.search.cache import DiskCache


@pytest.fixture(autouse=True)
def cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_the_least_recently_used_entry_is_evicted():
    cache = DiskCache(max_bytes=250_000)
    cache.store_entry("a", bytes(100_000))
    cache.store_entry("b", bytes(100_000))
    cache.read_entry("a", 60)
    cache.store_entry("c", bytes(100_000))
    assert [key for key in "abc" if cache.read_entry(key, 60)] == ["a", "c"]


def test_an_old_entry_and_a_refresh_miss():
    DiskCache().store_entry("a", b"text")
    assert DiskCache().read_entry("a", 60) == b"text"
    assert DiskCache().read_entry("a", 0) is None
    assert DiskCache(refresh=True).read_entry("a", 60) is None


def test_a_directory_that_cannot_be_made_only_misses(tmp_path):
    (tmp_path / "cache").touch()
    (tmp_path / "Library").touch()
    DiskCache().store_entry("a", b"text")
    assert DiskCache().read_entry("a", 60) is None
