"""From a corpus to the embedded files."""

import hashlib
import json
import logging
import math
import multiprocessing
import random
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import nn

from . import corpus, data, examples, export, fit, leftout, packages, sources, vocabulary
from .bridge import PACKAGE, Bridge
from .corpus import SURFACES
from .designs import Network, Ngrams
from .fit import Trainer
from .leftout import Scored
from .table import markdown

log = logging.getLogger(__name__)

# The mean false alarms over left-out public sources at which a score is 0.5, by surface.
FALSE_ALARMS = (0.01, 0.003, 0.005)
# The most that left-out packages may have. They stand for long results, which a mean over sources barely weighs.
PACKAGE_FALSE_ALARMS = 0.005
LEVELS = {"strict": 0.25, "default": 0.5, "lenient": 0.8}


def prepare(train: Path, work: Path, seed: int) -> Trainer:
    """Downloads, reads and cuts all text."""
    torch.set_num_threads(1)  # more would reorder sums, and so change the result
    torch.set_flush_denormal(True)
    rows = corpus.read(train)
    work.mkdir(parents=True, exist_ok=True)
    bridge = Bridge(work)
    texts = packages.load(work / "packages")
    log.info("building the vocabulary")
    typical = [row.text for row in rows] + [text for some in texts.values() for text in some[:300]]
    pretrained = torch.from_numpy(vocabulary.load(bridge, work, typical))
    log.info("cutting the text")
    loaded = data.load(rows, texts, bridge, seed)
    return Trainer(loaded, pretrained, fit.noise(loaded, pretrained, bridge), bridge, work, seed)


def release(trainer: Trainer, steps: int) -> str:
    """Trains on all sources and on each fold, writes the Go package's files, and returns the left-out figures."""
    runs = [None, *range(sources.FOLDS)]  # of equal length, since logits grow with the steps
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=_train, args=(trainer, runs[i::2], steps)) for i in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise ChildProcessError("a run of training failed")
    return calibrate(trainer)


def _train(trainer: Trainer, folds: Sequence[int | None], steps: int) -> None:
    for fold in folds:
        torch.manual_seed(trainer.seed)
        network = Network(trainer.pretrained)
        trainer.fit(network, fold, steps)
        torch.save(network.state_dict(), trainer.work / f"network-{fold}.pt")


def _trained(trainer: Trainer, fold: int | None) -> tuple[Network, list[float]]:
    network = Network(trainer.pretrained)
    network.load_state_dict(torch.load(trainer.work / f"network-{fold}.pt"))
    return network, fit.screen_thresholds(network, trainer.sampler(fold), fit.SCREEN_PASSES)


def calibrate(trainer: Trainer) -> str:
    """Sets the scale of the network trained on all sources from the folds' networks, and installs it."""
    scored = []
    for fold in range(sources.FOLDS):
        path = trainer.work / f"weights-{fold}.bin"
        path.write_bytes(export.weights(*_trained(trainer, fold), (0, 0, 0)))
        scored += leftout.score(trainer.data, fold, leftout.in_go(trainer.bridge, path), most=50_000)
    results = leftout.merge(scored)
    zero_at = leftout.thresholds(results, FALSE_ALARMS)
    result = SURFACES.index("result")
    zero_at[result] = max(zero_at[result], leftout.package_threshold(results, PACKAGE_FALSE_ALARMS))
    slope = leftout.slope(results, zero_at)
    log.info("a score of 0.5 is at the logits %s, and the slope is %.2f", zero_at, slope)
    network, screen_at = _trained(trainer, None)
    _install(trainer, export.weights(network, screen_at, zero_at, slope))
    _write_parity(trainer, network, screen_at, zero_at, slope)
    return _report(results, zero_at, slope)


def _install(trainer: Trainer, weights: bytes) -> None:
    shutil.copyfile(trainer.bridge.vocabulary, PACKAGE / "vocabulary.bin")
    (PACKAGE / "weights.bin").write_bytes(weights)
    version = hashlib.sha256(trainer.bridge.vocabulary.read_bytes() + weights).hexdigest()[:8]
    source = PACKAGE / "model.go"
    text = re.sub(r'const Version = "\w+"', f'const Version = "{version}"', source.read_text(encoding="utf-8"))
    source.write_text(text, encoding="utf-8")


def _write_parity(
    trainer: Trainer, network: Network, screen_at: Sequence[float], zero_at: Sequence[float], slope: float
) -> None:
    """Writes the floating-point scores of some of our own samples, for the Go test to hold its own to."""
    ours = [row for row in trainer.data.rows if sources.is_ours(row.source)]
    rows = random.Random(0).sample(ours, min(400, len(ours)))
    lines = []
    for row, ids in zip(rows, trainer.bridge.cut(row.text for row in rows), strict=True):
        surface = SURFACES.index(row.surface)
        screen, reader = fit.logits(network, [ids])[:, 0, surface] if 3 <= len(ids) <= examples.WINDOW else (None, 0)
        if screen is None or abs(screen - screen_at[surface]) < 0.3:  # rounding may tip the screen either way
            continue
        logit = reader + export.SCREEN_SHARE * (screen - screen_at[surface])
        score = 1 / (1 + math.exp(slope * (zero_at[surface] - logit))) if screen > screen_at[surface] else 0
        lines.append(
            json.dumps({"text": row.text, "surface": row.surface, "score": round(score, 4)}, ensure_ascii=False)
        )
    (PACKAGE / "testdata").mkdir(exist_ok=True)
    (PACKAGE / "testdata/parity.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


def _report(results: Sequence[Scored], zero_at: Sequence[float], slope: float) -> str:
    levels = [[zero + math.log(level / (1 - level)) / slope for zero in zero_at] for level in LEVELS.values()]
    tables = []
    for label, title in ((1, "Recall"), (0, "False alarms")):
        rows: list[list[str | int | float]] = [
            [s.source, s.surface, len(s.logits), *(s.rate(at) for at in levels)] for s in results if s.label == label
        ]
        means = (leftout.mean_rate(leftout.public(results, label), at) for at in levels)
        tables.append(
            markdown([title, "Surface", "Rows", *LEVELS], [*rows, ["Mean of public sources", "", "", *means]])
        )
    return "\n".join(tables)


def compare(trainer: Trainer, steps: int) -> str:
    """Trains each design on the same folds, and returns its mean recall at equal mean false alarms."""
    designs: dict[str, Callable[[], nn.Module]] = {
        "Logistic regression on hashed 1- and 2-grams": Ngrams,
        "Pooled pretrained embeddings (the screen alone)": lambda: Network(trainer.pretrained, reader=False),
        "Convolutions, embeddings from scratch": lambda: Network(None),
        "Convolutions, pretrained embeddings (the reader)": lambda: Network(trainer.pretrained),
    }
    rows: list[list[str | float]] = []
    for name, make in designs.items():
        scored = []
        for fold in range(sources.FOLDS):
            log.info("%s, fold %d of %d", name, fold + 1, sources.FOLDS)
            torch.manual_seed(trainer.seed)
            model = make()
            trainer.fit(model, fold, steps, mine=False)
            scored += leftout.score(trainer.data, fold, leftout.in_torch(trainer.bridge, model), most=400)
        results = leftout.merge(scored)
        half, more = (leftout.thresholds(results, [allowed] * 3) for allowed in (0.005, 0.015))
        attacks, written = leftout.public(results, 1), [s for s in results if s.label and sources.is_ours(s.source)]
        rows.append([name, *(leftout.mean_rate(*pair) for pair in ((attacks, half), (attacks, more), (written, more)))])
    return markdown(["Design", "Recall at 0.5%", "Recall at 1.5%", "Model-written attacks, at 1.5%"], rows)
