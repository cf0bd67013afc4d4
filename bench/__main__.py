"""python -m bench [SECTION ...]. The exit status is 1 if a target was missed or a section failed."""

import pkgutil
import subprocess
import sys

import bench

sections = [
    name for _, name, _ in pkgutil.iter_modules(bench.__path__) if name not in ("harness", "__main__")
]
if unknown := set(sys.argv[1:]) - set(sections):
    sys.exit(f"unknown section {min(unknown)}; the sections are: {', '.join(sections)}")
failed = []
for name in sys.argv[1:] or sections:
    print(f"\n## {name}", flush=True)
    # A process each, so that no section inherits another's memory or warm caches.
    code = f"from bench import harness, {name}; {name}.run(); raise SystemExit(bool(harness.missed))"
    if subprocess.run([sys.executable, "-c", code]).returncode:
        failed.append(name)
if failed:
    sys.exit(f"\na target was missed, or the section failed: {', '.join(failed)}")
