import shutil
import subprocess
import sys
from pathlib import Path


def test_a_missed_target_fails_the_run_after_every_section(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "bench", tmp_path / "bench")
    for name, value in ("slow", 3), ("quick", 1):
        section = f"from bench.harness import report\ndef run(): report('{name}', {value}, at_most=2)"
        (tmp_path / "bench" / f"{name}.py").write_text(section)

    def bench(*sections):
        call = [sys.executable, "-m", "bench", *sections]
        return subprocess.run(call, cwd=tmp_path, capture_output=True, text=True)

    done = bench("slow", "quick")
    assert done.returncode == 1 and done.stderr.endswith(": slow\n")
    assert "MISSED" in done.stdout and done.stdout.endswith("met\n")
    assert bench("quick").returncode == 0
