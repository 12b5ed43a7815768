"""Retrains the embedded model, or compares designs by leaving out whole sources."""

import argparse
import logging
import subprocess
import sys
from pathlib import Path


def main() -> int:
    """Runs the command line."""
    parser = argparse.ArgumentParser(prog="python -m trainer", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with train/*.jsonl")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, default=7000, help="batches to train on (default 7000)")
    parser.add_argument("--work", type=Path, default=Path("work"), help="for downloads and caches (default work)")
    parser.add_argument("--compare", action="store_true", help="print the table of designs, and change no file")
    args = parser.parse_args()
    if not (args.corpus / "train").is_dir():
        parser.error(f"{args.corpus} has no folder train")
    if args.steps < 1:
        parser.error("--steps must be at least 1")
    logging.basicConfig(format="%(asctime)s %(processName)s %(message)s")
    logging.getLogger("trainer").setLevel(logging.INFO)

    from . import pipeline  # PyTorch takes seconds to import

    try:
        trainer = pipeline.prepare(args.corpus / "train", args.work, args.seed)
        print((pipeline.compare if args.compare else pipeline.release)(trainer, args.steps))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"trainer: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
