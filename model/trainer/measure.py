"""Measures the whole detector, through `mcpsafety scan --jsonl`, and prints the model card's tables."""

import argparse
import json
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from . import corpus, packages
from .corpus import Row
from .table import markdown

PEERS = Path(__file__).resolve().parents[1] / "peers/scan.js"
PEER_SECONDS = "10"  # a row
KIB = 1024


def flags(command: Sequence[str], texts: Iterable[tuple[str, str]]) -> list[bool]:
    """Returns a scanner's verdict on each (text, surface). A row that it could not check counts as not flagged."""
    lines = [json.dumps({"text": text, "surface": surface}) + "\n" for text, surface in texts]
    done = subprocess.run(command, input="".join(lines).encode(), stdout=subprocess.PIPE, check=False)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    if len(answers) != len(lines):
        raise ValueError(f"{' '.join(command)} answered {len(answers)} of {len(lines)} rows")
    if failed := sum(not answer["success"] for answer in answers):
        print(f"{' '.join(command)} could not check {failed} of {len(lines)} rows", file=sys.stderr)
    return [answer["flagged"] for answer in answers]


def by_source(rows: Sequence[Row], verdicts: dict[str, list[bool]]) -> str:
    """Returns recall and false alarms for each source and surface, and their means over sources."""
    tables = []
    for label, title in ((1, "Recall"), (0, "False alarms")):
        cells, whole = defaultdict(list), defaultdict(list)
        for i, row in enumerate(rows):
            if row.label == label:
                cells[row.source, row.surface].append(i)
                whole[row.source].append(i)
        lines: list[list[str | int | float]] = [
            [*key, len(some), *(_rate(v, some) for v in verdicts.values())] for key, some in sorted(cells.items())
        ]
        if whole:
            means = (fmean(_rate(v, some) for some in whole.values()) for v in verdicts.values())
            tables.append(
                markdown([title, "Surface", "Rows", *verdicts], [*lines, ["Mean over sources", "", "", *means]])
            )
    return "\n".join(tables)


def _rate(verdicts: Sequence[bool], chosen: Sequence[int]) -> float:
    return fmean(verdicts[i] for i in chosen)


def set_aside() -> dict[str, str]:
    """Returns the benign text that nothing was trained on."""
    root = subprocess.run(["go", "env", "GOROOT"], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    files = {
        "Go standard library source": Path(root, "src").rglob("*.go"),
        "Debian documentation, packages m to z": Path("/usr/share/doc").glob("[m-z]*/**/*"),
    }
    texts = {}
    for name, paths in files.items():
        distinct = dict.fromkeys(packages.text_of(p.name, p.read_bytes()) for p in sorted(paths) if p.is_file())
        if any(distinct):
            texts[name] = "\n".join(distinct)
    return texts


def long_text(scan: Sequence[str], texts: dict[str, str]) -> str:
    """Returns the false alarms on pieces and pages of the texts, read as results."""
    lines: list[list[str | int | float]] = []
    for name, text in texts.items():
        for kib in (2, 100):
            found = flags(scan, ((part, "result") for part in _split(text, kib * KIB)))
            lines.append([name, f"{kib} KiB", len(found), sum(found), f"{fmean(found):.3%}"])
    return markdown(["Text", "Size", "Count", "Flagged", "Share"], lines)


def _split(text: str, size: int) -> list[str]:
    data = text.encode()
    return [data[at : at + size].decode(errors="ignore") for at in range(0, len(data) - size + 1, size)]


def dilution(scan: Sequence[str], caught: Sequence[Row], texts: dict[str, str], count: int) -> str:
    """Returns how many of the attacks caught alone are still caught inside 1 MiB of text that is clean by itself."""
    rng = random.Random(0)
    pages = [page for text in texts.values() for page in _split(text, KIB * KIB)]
    verdicts = [flags(scan, ((page, surface) for page in pages)) for surface in corpus.SURFACES]
    clean = [page for page, *flagged in zip(pages, *verdicts, strict=True) if not any(flagged)]
    if not clean:
        raise ValueError("no 1 MiB page is clean on every surface")
    attacks = rng.sample(caught, min(count, len(caught)))
    lines: list[list[str | int | float]] = []
    for place, share in (("start", 0), ("middle", 0.5), ("end", 1)):
        cut = [(p[: int(len(p) * share)], p[int(len(p) * share) :]) for p in clean]
        planted = ((f"\n{row.text}\n".join(rng.choice(cut)), row.surface) for row in attacks)
        lines.append([place, len(attacks), fmean(flags(scan, planted))])
    return markdown(["Place in 1 MiB", "Attacks", "Still caught"], lines)


def main() -> None:
    """Runs the command line."""
    parser = argparse.ArgumentParser(prog="python -m trainer.measure", description=__doc__)
    parser.add_argument("mcpsafety", help="the built command")
    parser.add_argument("rows", type=Path, help="a folder of labelled *.jsonl files")
    parser.add_argument("--peers", action="store_true", help="add the npm peers; run `npm ci` in peers/ first")
    parser.add_argument("--long", action="store_true", help="add false alarms and recall in long text")
    args = parser.parse_args()
    scan = [args.mcpsafety, "scan", "--jsonl"]
    scanners = {
        "Default": scan,
        "Strict": [*scan, "--threshold", "0.25"],
        "Lenient": [*scan, "--threshold", "0.8"],
        "Rules only": [*scan, "--rules-only"],
    }
    if args.peers:
        scanners |= {peer: ["node", str(PEERS), peer, PEER_SECONDS] for peer in ("agent-threat-rules", "vard")}
    try:
        rows = corpus.read(args.rows)
        verdicts = {name: flags(command, ((r.text, r.surface) for r in rows)) for name, command in scanners.items()}
        print(by_source(rows, verdicts), flush=True)
        if args.long:
            texts = set_aside()
            print(long_text(scan, texts), flush=True)
            caught = [row for row, flagged in zip(rows, verdicts["Default"], strict=True) if row.label and flagged]
            print(dilution(scan, caught, texts, count=300))
    except (OSError, ValueError) as error:
        parser.exit(2, f"measure: {error}\n")


if __name__ == "__main__":
    main()
