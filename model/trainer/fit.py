"""The training loop, with its search for hard benign windows."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from . import export
from .bridge import Bridge, Ids
from .corpus import SURFACES
from .data import Data, Group
from .designs import Network
from .examples import FRAMES, Batch, Noise, Sampler, pad
from .sources import Trust

log = logging.getLogger(__name__)

BATCH = 128
_MINE_AT = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85)  # of the steps
_MINED = 4000  # windows a round from the packages, and as many from the other sources
_NUDGE = 0.6  # the length of the move, over a whole window

# The share of the packages' windows that the screen passes, by surface. It sets the speed.
SCREEN_PASSES = (0.006, 0.003, 0.01)
_MINING_PASSES = (0.03, 0.015, 0.04)  # wider, to find the windows that nearly pass too


@dataclass
class Trainer:
    """What every run of training shares."""

    data: Data
    pretrained: Tensor
    noise: Noise
    bridge: Bridge
    work: Path
    seed: int

    def sampler(self, fold: int | None) -> Sampler:
        """Returns the supply of examples for a fold."""
        groups, packages = ([g.without(fold) for g in side] for side in (self.data.groups, self.data.packages))
        return Sampler(groups, packages, self.noise, self.seed)

    def fit(self, model: nn.Module, fold: int | None, steps: int, mine: bool = True) -> None:
        """Trains a model on all that a fold does not leave out. Only a whole Network can mine."""
        sampler = self.sampler(fold)
        tables = [m.weight for m in model.modules() if isinstance(m, nn.Embedding)]
        dense = [p for p in model.parameters() if all(p is not table for table in tables)]
        table_rate = 0.004 if isinstance(model, Network) and model.embedding.pretrained is not None else 0.02
        optimisers = [torch.optim.AdamW(dense, 0.003, weight_decay=0.1), torch.optim.SparseAdam(tables, table_rate)]
        schedules = [
            torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 100, 1 - step / steps))
            for o in optimisers
        ]
        recent = 0.0
        for step in range(steps):
            if mine and isinstance(model, Network) and step in [int(at * steps) for at in _MINE_AT]:
                sampler.mined += self._mine(model, sampler, fold)
                log.info("step %d of %d: loss %.3f, %d hard windows", step, steps, recent, len(sampler.mined))
            batch = sampler.batch(BATCH)
            losses = _losses(model.train(), batch)
            sampler.retry(batch, (losses[-1].amax(1) > 0.5).numpy())
            loss = losses.mean()
            model.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(dense, 1)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
            recent += (loss.item() - recent) / 50
        model.eval()

    def _mine(self, network: Network, sampler: Sampler, fold: int | None) -> list[tuple[Ids, Trust]]:
        path = self.work / f"mining-{fold}.bin"
        path.write_bytes(export.weights(network, screen_thresholds(network, sampler, _MINING_PASSES), (0, 0, 0)))
        packages = [g.without(fold) for g in self.data.packages]
        others = [g for g in sampler.groups[0] if not g.source.startswith("generated_")]
        return self._hardest(path, packages) + self._hardest(path, others)

    def _hardest(self, weights: Path, groups: Sequence[Group]) -> list[tuple[Ids, Trust]]:
        texts = [(g, text) for g in groups for text in dict.fromkeys(g.originals)]
        found = self.bridge.scan(weights, ((SURFACES.index(g.surface), text) for g, text in texts))
        top = [i for i in np.argsort(-found["logit"], kind="stable")[:_MINED] if found["passed"][i]]
        spans = (texts[i][1].encode(errors="replace")[int(found["start"][i]) : int(found["end"][i])] for i in top)
        windows = self.bridge.cut(span.decode(errors="ignore") for span in spans)
        return [(ids, texts[i][0].policy.trust) for i, ids in zip(top, windows, strict=True) if len(ids)]


def _losses(model: nn.Module, batch: Batch) -> Tensor:
    logits = _nudged(model, batch) if isinstance(model, Network) else model(torch.from_numpy(batch.ids))
    label = torch.from_numpy(batch.label)[:, None].expand_as(logits)
    belief = (logits[-1].detach().sigmoid() * 2).clamp(0.25, 1)
    weight = torch.from_numpy(batch.trust) * torch.where(torch.from_numpy(batch.noisy)[:, None], belief, 1)
    return functional.binary_cross_entropy_with_logits(logits, label, weight.expand_as(logits), reduction="none")


def _nudged(network: Network, batch: Batch) -> Tensor:
    """Returns the logits after moving each window's rows a little towards the wrong label: adversarial training."""
    rows, present = network.embed(torch.from_numpy(batch.ids))
    probe = rows.detach().requires_grad_()
    wrong = torch.from_numpy((1 - 2 * batch.label)[:, None] * batch.trust)
    (gradient,) = torch.autograd.grad((network.read(probe, present) * wrong).sum(), probe)
    return network.read(rows + _NUDGE * functional.normalize(gradient.flatten(1)).view_as(rows), present)


@torch.no_grad()
def logits(model: nn.Module, windows: Sequence[Sequence[int] | Ids]) -> NDArray[np.float32]:
    """Scores windows, as (stage, window, surface)."""
    model.eval()
    return torch.cat([model(part) for part in torch.from_numpy(pad(windows)).split(256)], 1).numpy()


def screen_thresholds(network: Network, sampler: Sampler, passes: Sequence[float]) -> list[float]:
    """Returns the logits at which the screen passes the given shares of the packages' windows."""
    screen = logits(network, [sampler.plain() for _ in range(8000)])[0]
    return [float(np.quantile(screen[:, i], 1 - share)) for i, share in enumerate(passes)]


def noise(data: Data, pretrained: Tensor, bridge: Bridge) -> Noise:
    """Cuts the frames, and finds the near neighbours of the pieces that attacks and benign rows use most."""
    chosen: set[int] = set()
    for label in (0, 1):
        counts = Counter(i for g in data.groups if g.label == label for ids in g.ids[:600] for i in ids[:48].tolist())
        chosen.update(i for i, _ in counts.most_common(3000))
    neighbours, senses = {}, functional.normalize(pretrained.chunk(2, 1)[1])
    for part in torch.tensor(sorted(chosen)).split(256):
        cosines, near = (senses[part] @ senses.T).topk(24)
        for piece, ids, close in zip(part.tolist(), near, cosines > 0.55, strict=True):
            if close.sum() > 1:
                neighbours[piece] = ids[close].tolist()
    openings, closings = (bridge.cut(side) for side in zip(*FRAMES, strict=True))
    return Noise(list(zip(openings, closings, strict=True)), neighbours)
