"""The two user studies of Sheng et al., as a local page: their design, their file and their analysis.

`facesketch.web.serve_study` shows a study to its participants.
"""

lazy from facesketch.study.analysis import answers_csv, tables
lazy from facesketch.study.building import build
lazy from facesketch.study.design import Design
lazy from facesketch.study.store import Study

__all__ = ["Design", "Study", "answers_csv", "build", "tables"]
