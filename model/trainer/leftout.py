"""Scores the sources that a fold left out, and sets the threshold from them."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import nn

from . import corpus, examples, fit, rewrite, sources
from .bridge import Bridge
from .corpus import SURFACES, Row
from .data import Data

Scores = NDArray[np.float64]
Scorer = Callable[[Sequence[tuple[int, str]]], Scores]  # from (surface, text) to its highest logit

NOTHING = -30.0  # the logit of a text of which no window was read


@dataclass
class Scored:
    """The logits of the rows of one source, label and surface."""

    source: str
    label: int
    surface: str
    logits: Scores

    def rate(self, thresholds: Sequence[float]) -> float:
        """Returns the share of rows flagged, given a threshold for each surface."""
        return float(np.mean(self.logits >= thresholds[SURFACES.index(self.surface)]))


def score(data: Data, fold: int, scorer: Scorer, most: int) -> list[Scored]:
    """Scores up to most rows of each source that the fold left out. All packages count as one source."""
    rows = data.rows + [Row(text, 0, "result", g.source) for g in data.packages for text in g.originals]
    packages = {g.source for g in data.packages}
    texts = defaultdict(list)
    for row in rows:
        if sources.left_out(row.source, row.text, fold) and not (row.label and rewrite.is_leetspeak(row.text)):
            texts["packages" if row.source in packages else row.source, row.label, row.surface].append(row.text)
    result = []
    for (source, label, surface), found in texts.items():
        parts = [corpus.strings(text) for text in random.Random(0).sample(found, min(most, len(found)))]
        logits = scorer([(SURFACES.index(surface), part) for strings in parts for part in strings])
        result.append(Scored(source, label, surface, _maxima(logits, [len(strings) for strings in parts])))
    return result


def _maxima(values: Scores, sizes: Sequence[int]) -> Scores:
    return np.maximum.reduceat(values, np.cumsum([0, *sizes[:-1]]))


def in_go(bridge: Bridge, weights: Path) -> Scorer:
    """Scores as the product does."""
    return lambda texts: np.maximum(bridge.scan(weights, texts)["logit"], NOTHING)


def in_torch(bridge: Bridge, model: nn.Module) -> Scorer:
    """Scores every window with the last stage of any design."""

    def scorer(texts: Sequence[tuple[int, str]]) -> Scores:
        windows = [examples.slide(ids) for ids in bridge.cut(text for _, text in texts)]
        sizes = [len(some) for some in windows]
        logits = fit.logits(model, [window for some in windows for window in some])[-1]
        chosen = logits[np.arange(len(logits)), np.repeat([surface for surface, _ in texts], sizes)]
        return np.where([len(some[0]) >= 3 for some in windows], _maxima(chosen.astype(np.float64), sizes), NOTHING)

    return scorer


def merge(folds: Sequence[Scored]) -> list[Scored]:
    """Joins what several folds scored of the same source."""
    parts = defaultdict(list)
    for scored in folds:
        parts[scored.source, scored.label, scored.surface].append(scored.logits)
    return [Scored(*key, np.concatenate(logits)) for key, logits in sorted(parts.items())]


def public(results: Sequence[Scored], label: int) -> list[Scored]:
    """Returns the public sources with a label. One of under 50 rows would make a mean jumpy, and is dropped."""
    return [s for s in results if s.label == label and not sources.is_ours(s.source) and len(s.logits) >= 50]


def mean_rate(results: Sequence[Scored], thresholds: Sequence[float]) -> float:
    """Returns the mean over sources of the share flagged."""
    return float(np.mean([s.rate(thresholds) for s in results]))


def thresholds(results: Sequence[Scored], false_alarms: Sequence[float]) -> list[float]:
    """Returns, for each surface, the lowest logit whose mean false alarms over public sources are at most as given."""
    found = []
    for surface, allowed in zip(SURFACES, false_alarms, strict=True):
        benign = [s for s in public(results, 0) if s.surface == surface]
        if not benign:
            raise ValueError(f"the corpus has no source with 50 benign rows on the surface {surface}")
        logits = np.concatenate([s.logits for s in benign])
        shares = np.concatenate([np.full(len(s.logits), 1 / len(s.logits) / len(benign)) for s in benign])
        order = np.argsort(-logits)
        found.append(float(logits[order][np.searchsorted(shares[order].cumsum(), allowed, "right")]) + 1e-4)
    return found


def package_threshold(results: Sequence[Scored], false_alarms: float) -> float:
    """Returns the logit that the given share of the packages' text reaches."""
    return float(np.quantile(next(s.logits for s in results if s.source == "packages"), 1 - false_alarms))


def slope(results: Sequence[Scored], zero_at: Sequence[float]) -> float:
    """Returns the scale at which scores best predict the labels, with sources and both labels weighted equally."""

    def log_loss(scale: float) -> float:
        total = 0.0
        for label, sign in ((0, 1), (1, -1)):
            margins = (
                s.logits[s.logits > NOTHING] - zero_at[SURFACES.index(s.surface)] for s in public(results, label)
            )
            total += np.mean([np.logaddexp(0, sign * scale * m).mean() for m in margins if len(m)]).item()
        return total

    return min((hundredths / 100 for hundredths in range(10, 201)), key=log_loss)
