import subprocess
import sys


def test_a_damaged_cache_of_compiled_code_is_rebuilt(tmp_path, monkeypatch):
    (tmp_path / "twice.py").write_text(
        "from facesketch.runtime.kernel import kernel\n"
        "twice = kernel(lambda x: 2 * x)\n"
        "print(twice(21), sum(twice.stats.cache_hits.values()))\n"
    )
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def run():
        return subprocess.check_output([sys.executable, tmp_path / "twice.py"], text=True).split()

    assert run() == ["42", "0"]
    for suffix in "nbi", "nbc":
        (stored,) = tmp_path.rglob(f"*.{suffix}")
        stored.write_bytes(stored.read_bytes()[:40])
        assert run() == ["42", "0"]
    assert run() == ["42", "1"]
