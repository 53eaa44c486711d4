"""Train a vision baseline on the true answers of the training split.

python train.py network plinko --scenes 30000 --epochs 3
python train.py dino bumper --scenes 1500
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from baselines import WEIGHTS, Baseline, Dino, Network
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task
from caromlab.envs.vision import SceneVision

BATCH = 64
PENALTIES = (10, 1, 0.1, 0.01, 0.001)

Examples = tuple[Tensor, Tensor]
"""Inputs, and the index of the true answer to each."""


def observations(task: str, scenes: list, moments: int) -> Iterator[tuple[np.ndarray, int]]:
    """Up to `moments` observations of each scene, at random times, each with the true answer."""
    random = np.random.default_rng(0)
    for scene in scenes:
        vision = SceneVision(scene, size=Baseline.size)
        answer = get_task(task).episode(scene).answer
        for decision in random.permutation(len(vision))[:moments]:
            yield vision[decision], answer


def examples(kind: type[Baseline], task: str, scenes: list, moments: int) -> Examples:
    stream, inputs, answers = observations(task, scenes, moments), [], []
    while batch := list(itertools.islice(stream, BATCH)):
        inputs.append(kind.inputs([frames for frames, _ in batch]))
        answers += [answer for _, answer in batch]
    return torch.cat(inputs), torch.tensor(answers)


@torch.no_grad()
def evaluate(model: nn.Module, held_out: Examples) -> tuple[float, float]:
    """The log loss and the accuracy."""
    inputs, answers = held_out
    logits = torch.cat([model.eval()(part) for part in inputs.split(BATCH)])
    accuracy = (logits.argmax(1) == answers).float().mean()
    return cross_entropy(logits, answers).item(), accuracy.item()


def train_network(training: Examples, outcomes: int, epochs: int) -> nn.Module:
    inputs, answers = training
    model = Network.untrained(inputs.shape[1], outcomes)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(inputs)).split(BATCH)]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, len(batches), pct_start=0.15)
    for rows in batches:
        optimiser.zero_grad()
        cross_entropy(model(inputs[rows]), answers[rows]).backward()
        optimiser.step()
        schedule.step()
    return model


def train_readout(training: Examples, outcomes: int, penalty: float) -> nn.Module:
    """Logistic regression on standardised features, with a penalty on the squared weights."""
    mean, sd = training[0].mean(0), training[0].std(0) + 1e-6
    inputs, model = (training[0] - mean) / sd, Dino.untrained(len(mean), outcomes)
    nn.init.zeros_(model.weight)
    optimiser = torch.optim.LBFGS(model.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = cross_entropy(model(inputs), training[1]) + penalty * model.weight.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    with torch.no_grad():  # The standardising becomes part of the layer.
        model.weight /= sd
        model.bias -= model.weight @ mean
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", choices=["network", "dino"])
    parser.add_argument("task", choices=["plinko", "bumper"])
    parser.add_argument("--scenes", type=int, required=True, help="a tenth of them are held out")
    parser.add_argument("--moments", type=int, default=1, help="observations of each moving scene")
    parser.add_argument("--epochs", type=int, default=3, help="for the network")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the folder for the weights")
    options = parser.parse_args()

    torch.manual_seed(0)
    kind, task = Network if options.model == "network" else Dino, options.task
    scenes, cut = split_scenes(task, "train", options.scenes), max(options.scenes // 10, 1)
    held_out, training = (
        examples(kind, task, part, options.moments) for part in (scenes[:cut], scenes[cut:])
    )
    outcomes = len(get_task(task).response.outcomes)
    if kind is Network:
        model = train_network(training, outcomes, options.epochs)
    else:
        models = [train_readout(training, outcomes, penalty) for penalty in PENALTIES]
        model = min(models, key=lambda each: evaluate(each, held_out))
    options.out.mkdir(parents=True, exist_ok=True)
    torch.save(model.state_dict(), file := kind.file(options.out, task))
    loss, accuracy = evaluate(model, held_out)
    print(f"{file.name}: {len(training[1]):,} examples, {time.process_time():.0f} s of CPU")
    print(f"held out: log loss {loss:.3f}, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
