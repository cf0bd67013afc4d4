import errno
import os

import pytest

from facesketch import SettingError
from facesketch.runtime import progress
from facesketch.runtime.devices import check_device
from facesketch.runtime.files import OutputExistsError, replacing, write_atomically


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_during_a_write_is_kept(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(OutputExistsError), replacing(tmp_path / "x", overwrite=False) as temporary:
        temporary.write_text("second")
        write_atomically(tmp_path / "x", b"first", overwrite=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"x": "first"}


def test_a_name_cannot_steer_the_terminal_even_through_a_pipe(capsys):
    progress.print_result("é\x1b[2J\n\x9b\u202egpj.exe")
    assert capsys.readouterr().out == "é\\x1b[2J\\n\\x9b\\u202egpj.exe\n"
    heard = []
    with progress.heard_by(lambda text, _: heard.append(text)), progress.bar("\x1bc", 1) as update:
        update(advance=1), update(description="\a")
    assert heard == ["\\x1bc", "\\x07"]


@pytest.mark.parametrize("device", ["mps", "meta", "cuda:x"])
def test_only_devices_that_can_run_everything_are_accepted(device):
    with pytest.raises(SettingError, match="cpu, auto, cuda"):
        check_device(device)
