"""What can go wrong in an evaluation or a study."""

from facesketch.errors import FacesketchError


class EvaluationError(FacesketchError):
    """A data set or a folder of outputs cannot be used."""


class LeakError(EvaluationError):
    """A test pair is among those that a style learned from."""


class StudyError(FacesketchError):
    """A study cannot be made, its file is missing or damaged, or an answer does not fit it."""
