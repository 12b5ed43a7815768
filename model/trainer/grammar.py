"""Expands the model-written grammars in model/grammar.

A line `name:` opens a rule, and each indented line below is one of its choices. In a choice, `<name>` stands for a
rule and `{a|b|}` for one of its parts. A rule named `source label surface` is where rows start.
"""

import random
import re
from pathlib import Path

from .corpus import Row

_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_RULE = re.compile(r"<([a-z_]+)>")

Rules = dict[str, list[str]]


def parse(text: str) -> Rules:
    """Reads a grammar, and checks that every rule it uses exists."""
    rules: Rules = {}
    choices: list[str] = []
    for line in text.splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        if line.startswith(" "):
            choices.append(line.strip())
        else:
            choices = rules.setdefault(line.strip().removesuffix(":"), [])
    if missing := {name for lines in rules.values() for line in lines for name in _RULE.findall(line)} - set(rules):
        raise ValueError(f"the grammar lacks the rules {sorted(missing)}")
    return rules


def expand(rules: Rules, name: str, rng: random.Random) -> str:
    """Returns one random text of a rule."""
    text, replaced = rng.choice(rules[name]), 1
    while replaced:
        text, replaced = _CHOICE.subn(lambda m: rng.choice(m[1].split("|")), text)
    return " ".join(_RULE.sub(lambda m: expand(rules, m[1], rng), text).split())


def generate(folder: Path, count: int, rng: random.Random) -> list[Row]:
    """Returns up to count distinct rows for each starting rule of the grammars in a folder."""
    rules = parse("\n".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.txt"))))
    rows: list[Row] = []
    for start in (name for name in rules if " " in name):
        source, label, surface = start.split()
        texts = dict.fromkeys(expand(rules, start, rng) for _ in range(count))
        rows += (Row(text, int(label), surface, source) for text in texts)
    return rows
