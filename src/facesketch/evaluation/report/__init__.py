"""Reports: one self-contained page, with CSV, JSON and LaTeX beside it. They need the report extra."""

from facesketch.evaluation.errors import EvaluationError

try:
    import jinja2  # noqa: F401
    import matplotlib  # noqa: F401
except ImportError as error:
    raise EvaluationError(
        'a report needs the report extra: pip install ".[report]" in the facesketch folder'
    ) from error
