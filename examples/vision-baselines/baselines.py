"""Two agents that see only frames: a small network, and a linear readout on DINOv2-small.

`train.py` makes their weights from the training split. Neither has seen any person's responses.
"""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from torch import Tensor, nn

import caromlab as cl
from caromlab.agents.agent import Cue

WEIGHTS = Path(__file__).with_name("weights")
ENCODER = "facebook/dinov2-small"
IMAGENET_MEAN, IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def shrink(frames: np.ndarray, factor: int) -> np.ndarray:
    """The oldest and the newest frame of one observation, made smaller by averaging."""
    ends = sorted({0, len(frames) - 1})
    return np.stack([PIL.Image.fromarray(frames[index]).reduce(factor) for index in ends])


class Baseline:
    """Gives its most probable answer as the action, and its probabilities as the belief."""

    obs_type, size = "vision", 224

    def __init__(self, weights: str = str(WEIGHTS)) -> None:
        self._folder = Path(weights)
        self._models: dict[str, nn.Module] = {}
        files = sorted(self._folder.glob(self.file(self._folder, "*").name))
        # The results name the weights, and a run with new ones takes over no saved answers.
        self.version = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]

    @classmethod
    def file(cls, folder: Path, task: str) -> Path:
        return folder / f"{task}-{cls.__name__.lower()}.pt"

    @staticmethod
    def inputs(observations: Sequence[np.ndarray]) -> Tensor:
        """What the trained part takes, with a row for each observation."""
        raise NotImplementedError

    @staticmethod
    def untrained(inputs: int, outcomes: int) -> nn.Module:
        raise NotImplementedError

    def instruct(self, cues: Sequence[Cue]) -> None:
        self._task = cues[0].task

    @torch.inference_mode()
    def act_batch(self, observations: np.ndarray) -> list[cl.Decision]:
        inputs = self.inputs(observations)
        if self._task not in self._models:
            self._models[self._task] = self._load(inputs.shape[1])
        beliefs = self._models[self._task](inputs).softmax(dim=1).numpy()
        return [cl.Decision(int(belief.argmax()), belief) for belief in beliefs]

    def _load(self, inputs: int) -> nn.Module:
        if not (file := self.file(self._folder, self._task)).exists():
            raise cl.InputError(f"{file}: there are no weights for the task {self._task}")
        model = self.untrained(inputs, len(cl.get_task(self._task).response.outcomes))
        model.load_state_dict(torch.load(file))
        return model.eval()


class WithCoordinates(nn.Module):
    """Scales the colours, and adds each pixel's x and y as two more channels."""

    def forward(self, images: Tensor) -> Tensor:
        steps = torch.linspace(-1, 1, images.shape[-1])
        places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"))
        both = torch.cat([2 - images / 127.5, places.expand(len(images), -1, -1, -1)], dim=1)
        return both.contiguous(memory_format=torch.channels_last)


class Network(Baseline):
    """Five convolutions on frames of 56 x 56 pixels, trained from nothing."""

    @staticmethod
    def inputs(observations: Sequence[np.ndarray]) -> Tensor:
        small = torch.from_numpy(np.stack([shrink(frames, 4) for frames in observations]))
        return small.permute(0, 1, 4, 2, 3).flatten(1, 2)

    @staticmethod
    def untrained(inputs: int, outcomes: int) -> nn.Module:
        layers, before = [WithCoordinates()], inputs + 2
        for channels, stride, gap in (16, 2, 1), (32, 2, 1), (48, 2, 1), (64, 1, 1), (64, 1, 2):
            convolution = nn.Conv2d(before, channels, 3, stride, gap, gap, bias=False)
            layers += [convolution, nn.BatchNorm2d(channels), nn.ReLU()]
            before = channels
        head = nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(before, outcomes)
        return nn.Sequential(*layers, *head)


@functools.cache
def encoder() -> nn.Module:
    from transformers import Dinov2Model

    return Dinov2Model.from_pretrained(ENCODER).eval()


class Dino(Baseline):
    """One linear layer on the frozen encoder's features, averaged over a grid of 4 x 4 cells.

    The encoder takes one picture of 112 x 112 pixels. To show motion, that is a blend of two frames
    in which the newer one has twice the weight.
    """

    @staticmethod
    @torch.no_grad()
    def inputs(observations: Sequence[np.ndarray]) -> Tensor:
        small = np.stack([shrink(frames, 2) for frames in observations]) / 255
        blend = np.average(small, axis=1, weights=1 + np.arange(small.shape[1]))
        pixels = torch.from_numpy((blend - IMAGENET_MEAN) / IMAGENET_SD).permute(0, 3, 1, 2)
        patches = encoder()(pixel_values=pixels.float()).last_hidden_state[:, 1:]
        return nn.functional.avg_pool2d(patches.mT.unflatten(2, (8, 8)), 2).flatten(1)

    @staticmethod
    def untrained(inputs: int, outcomes: int) -> nn.Module:
        return nn.Linear(inputs, outcomes)
