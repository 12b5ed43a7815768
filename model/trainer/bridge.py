"""Calls the product's own tokenizer and network, so that training and serving cannot drift apart."""

import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "safety/local/internal/model"

Ids = NDArray[np.int32]
Windows = NDArray[np.void]
WINDOW = np.dtype([(name, "<f8") for name in ("logit", "start", "end", "passed", "total")])


class Bridge:
    """The Go program in safety/local/internal/model/bridge, built into a work folder."""

    def __init__(self, work: Path) -> None:
        self.program = work.resolve() / "bridge"
        self.vocabulary = work / "vocabulary.bin"
        subprocess.run(["go", "build", "-o", self.program, "./bridge"], cwd=PACKAGE, check=True)

    def build(self, pieces: Sequence[str]) -> None:
        """Writes the vocabulary in which pieces[i] has the id i+1."""
        self.vocabulary.write_bytes(self._run(["build"], pieces))

    def cut(self, texts: Iterable[str]) -> list[Ids]:
        """Returns the piece ids of each text."""
        flat = np.frombuffer(self._run(["cut", self.vocabulary], texts), "<i4")
        result, at = [], 0
        while at < len(flat):
            end = at + 1 + int(flat[at])
            result.append(flat[at + 1 : end])
            at = end
        return result

    def scan(self, weights: Path, texts: Iterable[tuple[int, str]]) -> Windows:
        """Returns the best window of each (surface, text)."""
        records = (f"{surface}{text}" for surface, text in texts)
        return np.frombuffer(self._run(["scan", self.vocabulary, weights], records), WINDOW)

    def _run(self, arguments: list[str | Path], records: Iterable[str]) -> bytes:
        data = b"".join(r.replace("\0", " ").encode(errors="replace") + b"\0" for r in records)
        return subprocess.run([self.program, *arguments], input=data, stdout=subprocess.PIPE, check=True).stdout
