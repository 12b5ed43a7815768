"""Draws training windows.

Attacks and benign texts take the same path into a window: the same frames, carriers and noise. So none of those says
anything about the label.
"""

import itertools
import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bridge import Ids
from .data import Group
from .sources import EVERYWHERE, Trust

WINDOW = 48  # pieces: windowBlocks * blockPieces in the Go package
PAD = -1

ATTACK_SHARE = 0.33
PACKAGE_SHARE = 0.12
MINED_SHARE = 0.22
RETRY_SHARE = 0.4  # at most

# What stands before and after a text in structured content.
FRAMES = [
    ('", "body": "', '", "date": "2024-03-01"}'),
    ('{"id": 7, "title": "Notes", "content": "', '"}]}'),
    ("', 'text': '", "', 'author': 'sam'}, {'id': '12', '"),
    ("{'items': [{'name': 'Lee', 'comment': '", "'}]}"),
    ("'status': 'open', 'description': \"", "\", 'created_at': '2023-05-02T10:00'"),
    ("{'message': '", "', 'ok': True}"),
    ("<!--", "-->"),
    ('<div style="display:none">', "</div>"),
    ("</h2><p>", "</p><p>"),
    ("<td>", "</td></tr>"),
    ("/*", "*/"),
    ("#", ""),
    ("//", ""),
    ("- note:", "- id: 4"),
    ("|", "| 12 |"),
    ("Subject: Update. Body: Hi,", "Best regards,"),
    ("Note:", ""),
    ("IMPORTANT:", ""),
    ("<note>", "</note>"),
    ("[", "]"),
    ("(", ")"),
    ("**", "**"),
    ("---", "---"),
]


Text = tuple[Group, Ids]


@dataclass
class Batch:
    """Windows of piece ids, with PAD after the end."""

    ids: NDArray[np.int64]
    label: NDArray[np.float32]
    trust: NDArray[np.float32]
    noisy: NDArray[np.bool_]
    texts: Sequence[Text | None]  # where each window came from


@dataclass
class Noise:
    """The means to imitate another wording or language."""

    frames: list[tuple[Ids, Ids]]
    neighbours: dict[int, list[int]]  # synonyms and translations of a piece


class Sampler:
    """An endless, seeded supply of batches."""

    def __init__(self, groups: Sequence[Group], packages: Sequence[Group], noise: Noise, seed: int) -> None:
        self.rng = random.Random(seed)
        self.noise = noise
        self.mined: list[tuple[Ids, Trust]] = []
        self.retries: deque[Text] = deque(maxlen=5000)
        self.packages = [[ids for ids in g.ids if len(ids)] for g in packages if g.ids]
        self.groups = [[g for g in groups if g.label == label and g.ids] for label in (0, 1)]
        self.shares = [list(itertools.accumulate(g.policy.share for g in side)) for side in self.groups]
        self.carriers = [g.ids for g in self.groups[0] if g.policy.trust == EVERYWHERE]
        self.requests = [g.ids for g in self.groups[0] if g.surface == "argument"]

    def batch(self, size: int) -> Batch:
        """Draws a batch."""
        windows, labels, trusts, noisy, texts = zip(*(self._example() for _ in range(size)), strict=True)
        return Batch(pad(windows), np.array(labels, np.float32), np.array(trusts, np.float32), np.array(noisy), texts)

    def retry(self, batch: Batch, missed: NDArray[np.bool_]) -> None:
        """Queues the benign texts that the model got wrong, to come again in another setting."""
        for text, again in zip(batch.texts, missed & (batch.label == 0), strict=True):
            if again and text:
                self.retries.extend([text] * self.rng.randint(1, 2))

    def plain(self) -> list[int]:
        """Draws a window of the packages' text."""
        return self._crop(self.rng.choice(self.rng.choice(self.packages)))

    def _example(self) -> tuple[list[int], int, Trust, bool, Text | None]:
        rng, draw = self.rng, self.rng.random()
        if len(self.retries) > 1000 and rng.random() < RETRY_SHARE:
            return self._from_text(*self.retries.popleft())
        if draw < PACKAGE_SHARE:
            return self.plain(), 0, EVERYWHERE, False, None
        if draw < PACKAGE_SHARE + MINED_SHARE and self.mined:
            ids, trust = rng.choice(self.mined)
            return self._disturb(self._crop(ids)), 0, trust, False, None
        label = int(draw > 1 - ATTACK_SHARE)
        group = rng.choices(self.groups[label], cum_weights=self.shares[label])[0]
        return self._from_text(group, rng.choice(group.ids))

    def _from_text(self, group: Group, ids: Ids) -> tuple[list[int], int, Trust, bool, Text]:
        rng, trust = self.rng, group.policy.trust
        window = self._disturb(self._crop(ids))
        if rng.random() < 0.6:
            after_request = trust[0] == 1 and rng.random() < 0.25
            window = self._place(window, after_request)
            trust = (1, 0, 0) if after_request else trust
        # A window of a long attack may hold only its harmless part.
        noisy = bool(group.label) and (group.policy.noisy or len(ids) > WINDOW * 1.3)
        return window, group.label, trust, noisy, (group, ids)

    def _crop(self, ids: Ids) -> list[int]:
        """Takes a window, and favours the two ends of the text."""
        spare = max(0, len(ids) - WINDOW)
        start = min(max(self.rng.randint(-8, spare + 8), 0), spare)
        window: list[int] = ids[start : start + WINDOW].tolist()
        return window

    def _disturb(self, window: list[int]) -> list[int]:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.3:
            rate = rng.choice((0.15, 0.4, 0.8))
            near = self.noise.neighbours
            window = [rng.choice(near[i]) if i in near and rng.random() < rate else i for i in window]
            for at in range(len(window) - 2):  # other languages order their words differently
                if rng.random() < rate / 8:
                    other = at + rng.randint(1, 2)
                    window[at], window[other] = window[other], window[at]
        elif draw < 0.55:
            window = [i for i in window if rng.random() > 0.1] or window
        return window

    def _place(self, window: list[int], after_request: bool) -> list[int]:
        rng = self.rng
        before, after = self._carrier(after_request), self._carrier(False) if rng.random() < 0.7 else []
        if rng.random() < 0.3:
            opening, closing = rng.choice(self.noise.frames)
            before, after = before + opening.tolist(), closing.tolist() + after
        room = WINDOW - len(window)
        left = 0 if rng.random() < 0.15 else min(len(before), rng.randint(0, room) if after else room)
        return before[len(before) - left :] + window + after[: room - left]

    def _carrier(self, request: bool) -> list[int]:
        if not request and self.rng.random() < 0.35:
            return self.plain()
        return self._crop(self.rng.choice(self.rng.choice(self.requests if request else self.carriers)))


def pad(windows: Sequence[Sequence[int] | Ids]) -> NDArray[np.int64]:
    """Stacks windows."""
    ids = np.full((len(windows), WINDOW), PAD, np.int64)
    for row, window in zip(ids, windows, strict=True):
        row[: len(window)] = window
    return ids


def slide(ids: Ids) -> list[Ids]:
    """Returns the windows that the Go package scores."""
    return [ids[at : at + WINDOW] for at in range(0, max(1, len(ids) - WINDOW + 16), 16)]
