"""Names the code behind a drawing, so that what was drawn or trained before an edit is not reused."""

import ast
import functools
import hashlib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]


@functools.cache
def code_digest(*modules: str) -> str:
    """Of some of facesketch's modules, and all those that they import. Comments and layout do not count."""
    trees: dict[Path, str] = {}
    waiting = list(modules)
    while waiting:
        package, *parts = waiting.pop().split(".")
        path = ROOT.joinpath(*parts)
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if package == "facesketch" and file not in trees and file.is_file():
            tree = ast.parse(file.read_bytes())
            trees[file] = ast.dump(tree)
            waiting += _imported(tree)
    return hashlib.sha256("".join(sorted(trees.values())).encode()).hexdigest()[:16]


def _imported(tree: ast.Module) -> Iterator[str]:
    for statement in tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)
