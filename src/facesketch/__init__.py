"""Turn a photo of a face into a pencil sketch in the hand of a real artist."""

from pathlib import Path

from facesketch.errors import (
    ClusterError,
    FacesketchError,
    GalleryError,
    ImageError,
    MissingExtraError,
    ModelError,
    NoFaceError,
    OutputError,
    SettingError,
    StyleError,
)
lazy from facesketch.batch.batch import Batch
lazy from facesketch.batch.drawing import Outcome
lazy from facesketch.evaluation.errors import EvaluationError, LeakError, StudyError
lazy from facesketch.evaluation.evaluate import Report, evaluate
lazy from facesketch.evaluation.plan import Plan
lazy from facesketch.evaluation.scoring import Scores, score, score_files
lazy from facesketch.gallery.candidates import Candidates, Match
lazy from facesketch.gallery.faces import Sketch
lazy from facesketch.gallery.gallery import Gallery
lazy from facesketch.gallery.report import case_report
lazy from facesketch.imaging import images
lazy from facesketch.nets.models import download
lazy from facesketch.render.drawing import Drawing
lazy from facesketch.sketcher import Sketcher, draw
lazy from facesketch.style.strokes import StrokeSettings
lazy from facesketch.style.style import Style
lazy from facesketch.training.api import TrainingResult, train_style
lazy from facesketch.training.preview import style_preview

__all__ = [
    "SAMPLE",
    "Batch",
    "Candidates",
    "ClusterError",
    "Drawing",
    "EvaluationError",
    "FacesketchError",
    "Gallery",
    "GalleryError",
    "ImageError",
    "LeakError",
    "Match",
    "MissingExtraError",
    "ModelError",
    "NoFaceError",
    "Outcome",
    "OutputError",
    "Plan",
    "Report",
    "Scores",
    "SettingError",
    "Sketch",
    "Sketcher",
    "StrokeSettings",
    "StudyError",
    "Style",
    "StyleError",
    "TrainingResult",
    "case_report",
    "download",
    "draw",
    "evaluate",
    "images",
    "score",
    "score_files",
    "style_preview",
    "train_style",
]

__version__ = "0.2.0"

SAMPLE = Path(__file__).with_name("sample.png")
"""A photo to try things on: NASA's public-domain portrait of Eileen Collins."""
