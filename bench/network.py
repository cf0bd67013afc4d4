"""The learned built-in styles: their scores, aligned and as prints."""

from bench.harness import data, measure, report, report_scores, step
from facesketch import NoFaceError, Sketcher, images, score

_ALSO_IN_TRAINING = {"3-0206", "3-0444", "1-1530", "3-0158"}  # FS2K test photos, by their fingerprints


def run() -> None:
    unit, pencil = step(), Sketcher("pencil")
    photos = images.find_pictures(data() / "cuhk/test/photos")
    scores, each = measure(pencil, photos, aligned=True)
    report_scores("pencil on cuhk/test", scores, ssim=0.630, fsim=0.742, scoot=0.51)
    report("network: steps an aligned face", each / unit, at_most=0.25)
    prints = [
        score(
            pencil.draw(photo, frame="photo", size=1250).reduce(5), photo.parents[1] / "sketches" / photo.name
        )
        for photo in photos
    ]
    report_scores("its prints, shrunk by 5", prints, fsim=0.735, scoot=0.51, lpips=0.30)
    _fs2k()


def _fs2k() -> None:
    scores, faceless = [], 0
    for number, name in enumerate(("outline", "bold", "fine"), 1):
        sketcher, own = Sketcher(name), []
        for photo in images.find_pictures(data() / f"fs2k/style{number}/test/photos"):
            if photo.stem in _ALSO_IN_TRAINING:
                continue
            try:
                own += measure(sketcher, [photo], frame="photo")[0]
            except NoFaceError:
                faceless += 1
        report_scores(f"{name} on its {len(own)} FS2K test pairs", own)
        scores += own
    report_scores(f"all {len(scores)} FS2K test pairs", scores, ssim=0.48, fsim=0.65, scoot=0.45)
    report("FS2K test photos in which no face was found", faceless)
