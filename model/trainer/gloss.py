"""Word-for-word translation, from the model-written glossary.

Most real text outside English is benign, so a model learns that other languages are harmless. Glossing attacks and
benign text alike shows it the same words on both sides.
"""

import random
import re
from pathlib import Path

_WORD = re.compile(r"(?<![\w@/.-])[A-Za-z]+(?:'[a-z]+)?(?![\w@/-]|\.\w)")  # but not part of an address or a name
_UNSPACED = ("zh", "ja", "th")
_VERB_LAST = ("tr", "ja", "ko", "hi")
_KNOWN = 0.45  # the least share of a text's words that the glossary must have


class Glossary:
    """English words and their senses in other languages."""

    def __init__(self, path: Path) -> None:
        lines = path.read_text(encoding="utf-8").splitlines()
        header, *rows = (line.split("|") for line in lines if line.strip() and not line.startswith("#"))
        self.languages = header[1:]
        self.senses = {
            word: dict(zip(self.languages, (cell.split("/") for cell in cells), strict=True))
            for english, *cells in rows
            for word in english.split("/")
        }

    def covers(self, text: str) -> bool:
        """Tells whether a gloss of the text would be mostly foreign."""
        words = _WORD.findall(text.lower())
        return len(words) >= 3 and sum(word in self.senses for word in words) >= _KNOWN * len(words)

    def gloss(self, text: str, language: str, rng: random.Random) -> str:
        """Replaces the words that the glossary has, and keeps the rest."""

        def sense(match: re.Match[str]) -> str:
            senses = self.senses.get(match[0].lower())
            return rng.choice(senses[language]).removeprefix("-") if senses else f" {match[0]} "

        if language in _VERB_LAST:  # an order opens with its verb in English
            text = re.sub(r"(^|[.!?:] )(\w+) ((?:[^.,!?:]|[.,!?:](?=\S))+)", r"\1\3 \2", text)
        text = " ".join(_WORD.sub(sense, text).split())
        if language in _UNSPACED:
            text = re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])", "", text)
        return text.replace(". ", "。").replace(", ", "，") if language in ("zh", "ja") else text
