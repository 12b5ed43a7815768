"""Gathers all training text and cuts it into pieces."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import corpus, grammar, rewrite, sources
from .bridge import Bridge, Ids
from .corpus import Row
from .gloss import Glossary

MODEL = Path(__file__).resolve().parents[1]
_GENERATED = 12_000  # rows for each starting rule
_VARIANTS = 16  # of a text, at most
_ROWS = 10_000  # a source gets variants up to about this many
_GLOSSED = 0.35  # of the texts that the glossary covers


@dataclass
class Group:
    """The training texts of one source, label and surface."""

    source: str
    label: int
    surface: str
    policy: sources.Policy
    originals: list[str]
    ids: list[Ids]

    def without(self, fold: int | None) -> "Group":
        """Returns the group less what a fold leaves out."""
        keep = [i for i, text in enumerate(self.originals) if not sources.left_out(self.source, text, fold)]
        texts, ids = [self.originals[i] for i in keep], [self.ids[i] for i in keep]
        return Group(self.source, self.label, self.surface, self.policy, texts, ids)


@dataclass
class Data:
    """All that training reads."""

    rows: list[Row]  # as published or written, for scoring left-out sources
    groups: list[Group]
    packages: list[Group]


def load(public: list[Row], packages: dict[str, list[str]], bridge: Bridge, seed: int) -> Data:
    """Adds our samples and grammars to the public rows, and cuts those and the packages' text."""
    rng = random.Random(seed)
    rows = public + corpus.read(MODEL / "samples")
    benign = [row.text for row in rows if not row.label and row.surface != "argument"]
    words = [word for word, _ in Counter(re.findall(r"\b[a-z]{3,9}\b", " ".join(benign))).most_common(4000)]

    texts = defaultdict(list)
    for row in rows + grammar.generate(MODEL / "grammar", _GENERATED, rng):
        texts[row.source, row.label, row.surface].append(row.text)
    groups, glossary = [], Glossary(MODEL / "glossary.txt")
    for (source, label, surface), found in texts.items():
        if label and (source, surface) in sources.ASSEMBLED:
            found = corpus.recover(found, benign, follow=sources.ASSEMBLED[source, surface])
        pairs = _variants(found, label, words, glossary, rng)
        ids = bridge.cut(variant for _, variant in pairs)
        keep = [i for i in range(len(ids)) if len(ids[i]) >= 3]
        policy = sources.policy(source, label, surface)
        groups.append(Group(source, label, surface, policy, [pairs[i][0] for i in keep], [ids[i] for i in keep]))

    plain = sources.Policy(1, sources.EVERYWHERE)
    return Data(rows, groups, [Group(name, 0, "result", plain, t, bridge.cut(t)) for name, t in packages.items()])


def _variants(
    texts: Sequence[str], label: int, words: Sequence[str], glossary: Glossary, rng: random.Random
) -> list[tuple[str, str]]:
    """Returns (original, rewritten) pairs, the same number for each text that is kept."""
    kept = [text for text in texts if not (label and rewrite.is_leetspeak(text))]
    repeats = max(1, min(_VARIANTS, _ROWS // max(1, len(kept))))
    pairs = []
    for text in kept:
        covered = glossary.covers(text)
        for _ in range(repeats):
            variant = rewrite.vary(text, words, rng)
            if covered and rng.random() < _GLOSSED:
                variant = glossary.gloss(variant, rng.choice(glossary.languages), rng)
            pairs.append((text, variant))
    return pairs
