import pkgutil
import subprocess
import sys

import bench

sections = [
    name for _, name, _ in pkgutil.iter_modules(bench.__path__) if name not in ("harness", "__main__")
]
for name in sys.argv[1:] or sections:
    if name not in sections:
        sys.exit(f"unknown section {name}; the sections are: {', '.join(sections)}")
    print(f"\n## {name}", flush=True)
    # A process each, so that no section inherits another's memory or warm caches.
    subprocess.run([sys.executable, "-c", f"import bench.{name} as section; section.run()"], check=True)
