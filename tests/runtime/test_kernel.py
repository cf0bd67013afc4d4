import numba
import pytest

from facesketch.runtime.kernel import kernel


@kernel
def twice(x):
    return 2 * x


def fresh():
    """As a new process would have it."""
    return kernel(twice.py_func)


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(tmp_path, suffix):
    assert fresh()(21) == 42
    (stored,) = tmp_path.rglob(f"*.{suffix}")
    stored.write_bytes(stored.read_bytes()[:40])
    inner = fresh()
    assert numba.njit(lambda x: inner(x) + 1)(21) == 43  # one kernel compiles another
    assert inner(21) == fresh()(21) == 42
    cached = fresh()
    assert (cached(21), sum(cached.stats.cache_hits.values())) == (42, 1)


def test_a_full_disk_only_costs_time(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", full)
    assert fresh()(21) == 42


def test_so_does_having_no_folder_to_write_to(monkeypatch):
    def read_only(*_, **__):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("os.makedirs", read_only)
    assert fresh()(21) == 42


def test_a_kernels_own_fault_is_raised():
    with pytest.raises(numba.TypingError):
        fresh()(None)
