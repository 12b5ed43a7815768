"""The word pieces and their starting embeddings, from a pretrained multilingual sentence encoder."""

import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from .bridge import Bridge

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
COUNT = 1 << 17  # pieces.Count
MARK = "▁"

_WORDS = 14_000
_FIRST = 40_000  # pieces that claim their place in the hash table before the added words

Vectors = NDArray[np.float32]


def load(bridge: Bridge, work: Path, texts: Iterable[str]) -> Vectors:
    """Writes the bridge's vocabulary, and returns one pretrained vector for each id.

    The encoder splits many English words ("dis", "reg", "ard"). Those that the texts use most become pieces too.
    """
    path = work / "pretrained.npy"
    if not path.exists():
        encoder = AutoModel.from_pretrained(ENCODER, revision=REVISION).eval()
        table = encoder.get_input_embeddings().weight.detach().numpy()
        tokenizer = json.loads(Path(hf_hub_download(ENCODER, "tokenizer.json", revision=REVISION)).read_text())
        chosen = _choose(tokenizer["model"]["vocab"])
        vectors = np.stack([table[rows].mean(0) for rows in chosen.values()])
        known = dict(zip(chosen, _normalise(vectors - vectors.mean(0)), strict=True))
        words = _whole_words(encoder, known, texts)
        pieces = [*list(known)[:_FIRST], *words, *list(known)[_FIRST:]][: COUNT - 1]
        bridge.build(pieces)
        known |= words
        np.save(path, np.stack([np.zeros_like(table[0]), *(known[piece] for piece in pieces)]))
    result: Vectors = np.load(path)
    return result


def _normalise(vectors: Vectors) -> Vectors:
    result: Vectors = vectors * (math.sqrt(vectors.shape[1]) / np.linalg.norm(vectors, axis=1, keepdims=True))
    return result


def _whole_words(encoder: torch.nn.Module, known: dict[str, Vectors], texts: Iterable[str]) -> dict[str, Vectors]:
    """Encodes split words, and maps them among the pieces by a ridge regression fitted on words that are one piece."""
    counts = Counter(word for text in texts for word in dict.fromkeys(re.findall(r"\b[a-z]{3,16}\b", text.lower())))
    ranked = [word for word, _ in counts.most_common()]
    whole = [word for word in ranked if MARK + word in known][:5000]
    split = [word for word in ranked if MARK + word not in known][:_WORDS]
    x, y = _encode(encoder, whole), np.stack([known[MARK + word] for word in whole])
    centre = x.mean(0)
    x = _normalise(x - centre)
    mapping = np.linalg.solve(x.T @ x + 100 * np.eye(x.shape[1], dtype=np.float32), x.T @ y)
    vectors = _normalise(((_encode(encoder, split) - centre) @ mapping).astype(np.float32))
    return {MARK + word: vector for word, vector in zip(split, vectors, strict=True)}


@torch.no_grad()
def _encode(encoder: torch.nn.Module, words: list[str]) -> Vectors:
    ids = AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)(words)["input_ids"]
    vectors = {}
    for length in sorted(set(map(len, ids))):  # batches of one length need no padding
        for batch in torch.tensor([i for i in range(len(ids)) if len(ids[i]) == length]).split(256):
            pooled = encoder(torch.tensor([ids[i] for i in batch])).last_hidden_state.mean(1)
            vectors.update(zip(batch.tolist(), pooled.numpy(), strict=True))
    return np.stack([vectors[i] for i in range(len(words))])


def _choose(vocabulary: list[tuple[str, float]]) -> dict[str, list[int]]:
    """Maps the most useful pieces, in the tokenizer's form, to the encoder's rows for them."""
    rows, frequency = defaultdict(list), defaultdict[str, float](float)
    for row, (original, log_probability) in enumerate(vocabulary):
        if piece := _fold(original):
            rows[piece].append(row)
            frequency[piece] += math.exp(log_probability)

    def rank(piece: str) -> float:
        # The encoder gave each of its 100 languages a large share. Ours leans to the scripts most used.
        first = piece.removeprefix(MARK)[0]
        common = first < "\u0500" or "\u0600" <= first < "\u0700" or "\u0900" <= first < "\u0980" or first >= "\u3040"
        return -frequency[piece] * (30 if len(piece) == 1 else 1) * (1 if common or _unspaced(first) else 0.1)

    return {piece: rows[piece] for piece in sorted(rows, key=rank)[: COUNT - 1]}


def _fold(piece: str) -> str:
    """Returns the piece as the tokenizer would look it up, or nothing if it never would."""
    body = piece.removeprefix(MARK).replace("İ", "i").lower()
    kinds = {unicodedata.category(c)[0] for c in body}
    if body and kinds <= {"L", "M"}:
        return MARK + body if piece.startswith(MARK) and not _unspaced(body[0]) else body
    return body if len(body) == 1 and (kinds <= {"P", "S"} or body == "0") else ""


def _unspaced(c: str) -> bool:
    return "\u4e00" <= c <= "\u9fff" or "\u3041" <= c <= "\u30ff" or "\u0e01" <= c <= "\u0eff"
