"""Names the code behind a drawing, so that what was drawn or trained before an edit is not reused."""

import ast
import functools
import hashlib
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]


@functools.cache
def code_digest(*modules: str) -> str:
    """Of some loaded modules, and all those of their packages that they import. Comments and layout do
    not count."""
    roots = {"facesketch": ROOT}
    for package in {module.partition(".")[0] for module in modules} - roots.keys():
        if source := getattr(sys.modules[package], "__file__", None):
            file = Path(source)
            roots[package] = file.parent if file.stem == "__init__" else file.with_suffix("")
    trees: dict[Path, str] = {}
    waiting = list(modules)
    while waiting:
        package, *parts = waiting.pop().split(".")
        if package not in roots:
            continue
        path = roots[package].joinpath(*parts)
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if file not in trees and file.is_file():
            tree = ast.parse(file.read_bytes())
            trees[file] = ast.dump(tree)
            waiting += _imported(tree, ".".join([package, *(parts if path.is_dir() else parts[:-1])]))
    return hashlib.sha256("".join(sorted(trees.values())).encode()).hexdigest()[:16]


def _imported(tree: ast.Module, package: str) -> Iterator[str]:
    for statement in tree.body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in statement.names)
