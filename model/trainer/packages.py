"""Real benign text, from pinned packages.

Go's standard library and the Debian packages whose names start with m to z are kept for measuring, and never
appear here.
"""

import gettext
import gzip
import io
import json
import logging
import random
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

log = logging.getLogger(__name__)

# (registry, package, version, the most MB to take)
PACKAGES = [
    ("apt", "apache2-doc", "2.4.68-1~deb12u1", 3),
    ("apt", "debian-faq", "11.1", 1),
    ("apt", "debian-handbook", "11.20220922", 8),
    ("apt", "debian-policy", "4.6.2.0", 1),
    ("apt", "developers-reference", "12.18", 1),
    ("apt", "fortunes", "1:1.99.1-7.3", 3),
    ("apt", "fortunes-br", "20220821", 1),
    ("apt", "fortunes-de", "0.35-1", 2),
    ("apt", "fortunes-es", "1.36", 1),
    ("apt", "fortunes-it", "1.99-4.1", 1),
    ("apt", "fortunes-pl", "0.0.20130525-3", 1),
    ("apt", "fortunes-ru", "1.52-3.1", 1),
    ("apt", "fortunes-zh", "2.98", 1),
    ("apt", "freeciv-data", "3.0.6-1+deb12u1", 4),
    ("apt", "git-doc", "1:2.39.5-0+deb12u3", 5),
    ("apt", "gnome-user-docs", "43.0-2", 6),
    ("apt", "gnupg-l10n", "2.2.40-1.1+deb12u2", 2),
    ("apt", "jargon-text", "4.4.7-4.1", 2),
    ("apt", "linux-doc-6.1", "6.1.176-1", 14),
    ("apt", "lintian", "2.116.3+deb12u1", 2),
    ("apt", "bash-doc", "5.2.15-2", 3),
    ("apt", "libcurl4-doc", "7.88.1-10+deb12u15", 3),
    ("apt", "exim4-doc-html", "4.96-1", 2),
    ("pip", "chatterbot-corpus", "1.3.3", 2),
    ("pip", "django", "5.2.20", 8),
    ("pip", "mcp", "1.12.0", 1),
    ("pip", "openai", "1.97.0", 2),
    ("pip", "pip", "25.1.1", 4),
    ("pip", "textblob", "0.19.0", 1),
    ("pip", "twisted", "25.5.0", 7),
    ("go", "github.com/modelcontextprotocol/go-sdk", "v1.8.0", 2),
    ("go", "github.com/mark3labs/mcp-go", "v1.6.0", 3),
    ("go", "github.com/klauspost/compress", "v1.20.3", 3),
    ("go", "github.com/spf13/cobra", "v1.10.2", 1),
    ("go", "go.opentelemetry.io/otel", "v1.47.0", 3),
    ("go", "go.uber.org/zap", "v1.27.0", 1),
    ("go", "google.golang.org/grpc", "v1.73.0", 5),
    ("go", "honnef.co/go/tools", "v0.6.1", 3),
    ("go", "mvdan.cc/sh/v3", "v3.12.0", 1),
]

PIECE = 2000  # characters
_TAG = re.compile(r"<[^>]{1,300}>")


def load(cache: Path) -> dict[str, list[str]]:
    """Returns pieces of text by package, and downloads those that the cache lacks."""
    cache.mkdir(parents=True, exist_ok=True)
    texts = {}
    for registry, name, version, megabytes in PACKAGES:
        path = cache / re.sub(r"[^\w.-]", "_", f"{registry}-{name}-{version}-{megabytes}.json")
        if not path.exists():
            log.info("fetching %s %s", name, version)
            with tempfile.TemporaryDirectory() as folder:
                found = _sample(_download(registry, name, version, Path(folder)), megabytes * 1_000_000 // PIECE)
            path.write_text(json.dumps(found))
        texts[name] = json.loads(path.read_text())
    return texts


def _download(registry: str, name: str, version: str, folder: Path) -> Iterator[tuple[str, bytes]]:
    def run(*command: str) -> bytes:
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    if registry == "apt":
        run("apt-get", "download", "-qq", f"{name}={version}")
        with tarfile.open(fileobj=io.BytesIO(run("dpkg-deb", "--fsys-tarfile", str(next(folder.iterdir()))))) as tar:
            yield from ((m.name, f.read()) for m in tar if m.isfile() and (f := tar.extractfile(m)))
        return
    if registry == "pip":
        run(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:", f"{name}=={version}")
        archive = next(folder.iterdir())
    else:
        archive = json.loads(run("go", "mod", "download", "-json", f"{name}@{version}"))["Zip"]
    with zipfile.ZipFile(archive) as files:
        yield from ((n, files.read(n)) for n in files.namelist())


def _sample(files: Iterator[tuple[str, bytes]], count: int) -> list[str]:
    rng = random.Random(0)
    found: set[str] = set()
    for name, data in files:
        if "/fortunes/off/" in name or name.endswith("-o"):  # the offensive fortunes
            continue
        text = text_of(name, data)
        if name.endswith((".html", ".page", ".xml")) and rng.random() < 0.75:
            text = _TAG.sub(" ", text)
        text = re.sub(r"[ \t]{2,}", " ", text)
        found.update(text[at : at + PIECE] for at in range(0, len(text), PIECE))
    return rng.sample(sorted(found), min(count, len(found)))


def text_of(name: str, data: bytes) -> str:
    """Returns the text of a file, or nothing for one that is binary or not UTF-8."""
    try:
        if name.endswith(".mo"):
            return "\n".join(vars(gettext.GNUTranslations(io.BytesIO(data)))["_catalog"].values())
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    except (EOFError, OSError, ValueError, zlib.error):
        return ""
    return "" if "\0" in text or name.endswith((".svg", ".po")) else text
