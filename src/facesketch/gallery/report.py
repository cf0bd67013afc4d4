"""One self-contained page for a case file: the sketches, the candidates, and the limits."""

import hashlib
import os
from collections.abc import Sequence
from html import escape
from string.templatelib import Interpolation, Template

from PIL import Image, ImageDraw

from facesketch import __version__
from facesketch.gallery.candidates import LIMITS, Candidates, Match
from facesketch.gallery.faces import Sketch
from facesketch.gallery.scoring import LEAD
from facesketch.gallery.store import Box
from facesketch.imaging import images
from facesketch.imaging.data_urls import data_url
from facesketch.imaging.records import record_text
from facesketch.runtime.progress import printable

RECORD = "ca5e"
_SKETCH_SIDE = 700
_STYLE = Template("""
body { font: 15px/1.45 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
section + section { break-before: page }
figure { display: inline-block; margin: 0 1rem 1rem 0; max-width: 20rem; vertical-align: top }
figure img { max-width: 100%; border: 1px solid #999 }
figcaption, td, dd { overflow-wrap: anywhere }
figcaption, small { color: #444; font-size: 13px }
table { border-collapse: collapse; width: 100% }
th, td { border-bottom: 1px solid #bbb; padding: .4rem .7rem .4rem 0; text-align: left }
td:not(:last-child) { white-space: nowrap }
td img { display: block }
tr, figure { break-inside: avoid }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem }
dt, .lead { font-weight: 600 }
dd { margin: 0 }
.verdict { border: 2px solid; padding: .6rem .8rem; font-weight: 600 }
""")


def case_report(searches: Sequence[Candidates]) -> str:
    """HTML with no script, which loads nothing."""
    return _html(t"""<!DOCTYPE html>
<!-- {record_text(RECORD)} -->
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Candidates for a sketch</title><style>{_STYLE}</style>
<h1>Candidates for a sketch, not identifications</h1>
{list(map(_section, searches))}
<h2>Limits</h2><ul>{[t"<li>{limit}</li>" for limit in LIMITS]}</ul>
</html>
""")


def _html(part: object) -> str:
    """Templates are markup, and whatever else is put into them stays text."""
    if isinstance(part, Template):
        return "".join(_html(each.value) if isinstance(each, Interpolation) else each for each in part)
    return "".join(map(_html, part)) if isinstance(part, list) else escape(printable(part))


def _section(found: Candidates) -> Template:
    return t"""<section>
{list(map(_figure, found.sketches, found.boxes, strict=True))}
<p class="verdict">{found.verdict}</p>
{[t"<p>{note}</p>" for note in found.notes]}
<dl><dt>Date</dt><dd>{f"{found.date:%Y-%m-%d %H:%M} UTC"}</dd>
<dt>Gallery</dt><dd>{found.gallery}</dd>
<dt>Its size</dt><dd>{f"{found.size:,}"} candidates, of whom the first {len(found)} are listed</dd>
<dt>Model</dt><dd>{found.model}, in facesketch {__version__}</dd></dl>
<table><thead><tr><th>Rank<th>Face<th>Chance<th>Score<th>Photo</thead>
{[_row(rank, match) for rank, match in enumerate(found, 1)]}</table>
</section>"""


def _figure(sketch: Sketch, box: Box) -> Template:
    source, name, facts = sketch.picture, sketch.name, []
    if isinstance(source, str | os.PathLike):
        name = name or os.fspath(source)
        source = images.read_bytes(source)
    if isinstance(source, bytes):
        facts.append(f"SHA-256 {hashlib.sha256(source).hexdigest()}")
    if sketch.eyes is not None:
        facts.append(f"The eyes were given{', and insisted on' if sketch.insist else ''}.")
    image = Image.fromarray(images.read_photo(source))
    width = image.width
    image.thumbnail((_SKETCH_SIDE, _SKETCH_SIDE))
    ImageDraw.Draw(image).rectangle([edge * image.width / width for edge in box], outline="#06c")
    shown = data_url(images.encode(image, "JPEG"), "image/jpeg")
    return t"""<figure><img src="{shown}" alt="The sketch, with a box around the face that was used">
<figcaption><b>{name or "The sketch"}</b>{[t"<br>{fact}" for fact in facts]}</figcaption></figure>"""


def _row(rank: int, match: Match) -> Template:
    among = f"; the best of {match.photos} in its folder" if match.photos > 1 else ""
    return t"""<tr><td>{rank}<td><img src="{data_url(match.thumbnail, "image/jpeg")}" alt="Candidate {rank}">
<td class="{"lead" if match.chance < LEAD else ""}">{match.chance_text}<td>{f"{match.score:.3f}"}
<td>{match.photo}<br><small>face {match.face} from the left{among}</small></tr>
"""
