import numpy as np
import pytest
import torch

from facesketch.runtime import progress
from facesketch.training import loop


class Line(loop.Learner):
    """Learns one grey, and is interrupted at a chosen step."""

    def __init__(self, stop_at=None):
        super().__init__("cpu")
        self.model, self.stop_at, self.steps = torch.nn.Linear(1, 1, bias=False), stop_at, 0
        self.model.weight.data.zero_()
        self.optimisers = [torch.optim.SGD(self.model.parameters(), 0.2)]

    def accumulate(self, rng):
        if self.steps == self.stop_at:
            raise KeyboardInterrupt
        self.steps += 1
        (self.model.weight - 0.6).square().sum().backward()

    def validate(self):
        return [tuple(np.full((32, 32), grey, np.float32) for grey in (0, self.model.weight.item(), 0.6))]

    def export(self):
        return f"{self.model.weight.item():.2f}".encode()


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        loop.run(Line(stop_at=60), loop.Budget(1, 80), tmp_path / "checkpoint", None, 0)
    resumed = Line()
    with progress.console.capture():
        state = loop.run(resumed, loop.Budget(1, 80), tmp_path / "checkpoint", None, 0)
    assert (state.steps - resumed.steps, state.weights) == (60, b"0.60")


def test_training_that_only_does_harm_keeps_the_starting_weights(tmp_path):
    learner = Line()
    learner.model.weight.data.fill_(0.55)
    learner.optimisers = [torch.optim.SGD(learner.model.parameters(), 10, maximize=True)]
    assert loop.run(learner, loop.Budget(1, 1), tmp_path / "checkpoint", None, 0).weights == b"0.55"
    assert learner.export() != b"0.55"


@pytest.mark.parametrize("where", [0, 0.3, 0.6, 0.99, None])
def test_a_damaged_checkpoint_starts_again(tmp_path, where):
    path, budget = tmp_path / "checkpoint", loop.Budget(1, 3)
    clean = loop.run(Line(), budget, path, None, 0)
    content = bytearray(path.read_bytes())
    if where is not None:
        content[int(where * len(content))] ^= 0x40
    path.write_bytes(content[:50] if where is None else content)
    learner = Line()
    assert (loop.run(learner, budget, path, None, 0).weights, learner.steps) == (clean.weights, 3)


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(tmp_path):
    (tmp_path / "file").touch()
    assert loop.run(Line(), loop.Budget(1, 2), tmp_path / "file/checkpoint", None, 0).steps == 2


def test_a_gradient_that_overflows_is_passed_over(tmp_path):
    learner = Line()
    learner.model.weight.register_hook(lambda gradient: gradient * (np.inf if learner.steps == 2 else 1))
    assert loop.run(learner, loop.Budget(1, 80), tmp_path / "checkpoint", None, 0).weights == b"0.60"
