import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from facesketch import ModelError
from facesketch.nets import models

GOOD = b"the weights"


def model(*answers):
    """A file whose downloads give these answers in turn, and the list of those not yet given."""
    waiting = list(answers)

    def download():
        time.sleep(0.05)
        answer = waiting.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return models.Pretrained("m.bin", len(GOOD), hashlib.sha256(GOOD).hexdigest(), download), waiting


@pytest.mark.parametrize("bad", [GOOD[:4], GOOD.upper(), OSError("reset")])
def test_a_bad_download_is_fetched_again(tmp_path, bad):
    assert models.load(model(bad, GOOD)[0], tmp_path) == (tmp_path / "m.bin").read_bytes() == GOOD


def test_a_damaged_file_is_replaced(tmp_path):
    (tmp_path / "m.bin").write_bytes(GOOD.upper())
    assert models.load(model(GOOD)[0], tmp_path) == (tmp_path / "m.bin").read_bytes() == GOOD


def test_with_no_network_the_message_says_what_to_do(tmp_path):
    with pytest.raises(ModelError, match=r"m\.bin.*no route.*facesketch download"):
        models.load(model(OSError("no route"), OSError("no route"))[0], tmp_path)
    assert not (tmp_path / "m.bin").exists()


def test_a_chosen_folder_supplies_the_file(tmp_path, monkeypatch):
    (tmp_path / "m.bin").write_bytes(GOOD)
    monkeypatch.setenv("FACESKETCH_MODELS", str(tmp_path))
    assert models.load(model()[0]) == GOOD


def test_callers_at_once_share_one_download(tmp_path):
    shared, waiting = model(GOOD, GOOD)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: models.load(shared, tmp_path), range(4))) == [GOOD] * 4
    assert len(waiting) == 1


def test_a_folder_that_cannot_be_written_stops_the_work_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match=r"cannot write.*FACESKETCH_MODELS"):
        models.load(model(GOOD)[0], tmp_path / "file" / "models")
