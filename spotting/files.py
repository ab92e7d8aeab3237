"""Reading and writing whole files, and finding the cache."""

import csv
import gzip
import hashlib
import io
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from spotting.errors import SpottingError


def cache_folder() -> Path:
    """Where video indexes and the frame store live. It can be deleted at any time."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("SPOTTING_CACHE") or shared / "spotting").expanduser()


def fingerprint(path: Path) -> str:
    """A name for a file's content that changes when the file is replaced, but not when moved."""
    sample = 1 << 16
    status = path.stat()
    digest = hashlib.blake2b(f"{status.st_size} {status.st_mtime_ns}".encode(), digest_size=12)
    with path.open("rb") as file:
        for position in (0, status.st_size // 2, max(0, status.st_size - sample)):
            file.seek(position)
            digest.update(file.read(sample))
    return digest.hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if path.suffix == ".pt":  # days of work, which must outlast a loss of power
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path, name: str = "") -> None:
    """What killed writers left, of the file `name` or of any. The caller holds their lock."""
    for partial in folder.glob(f".{name[:40]}*.partial"):
        partial.unlink(missing_ok=True)


def read_json(path: Path) -> Any:
    """The content of a `.json` or `.json.gz` file."""
    try:
        data = path.read_bytes()
        return json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
    except OSError as error:
        raise SpottingError(f"Cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, RecursionError) as error:
        raise SpottingError(f"{path} is not valid JSON: {error}") from None


def write_json(path: Path, content: Any, *, indent: int = 0) -> None:
    """Write a `.json` or `.json.gz` file. NaN becomes null."""
    data = msgspec.json.format(msgspec.json.encode(content), indent=indent) + b"\n"
    with atomic(path) as file:
        file.write(gzip.compress(data, compresslevel=1) if path.suffix == ".gz" else data)


def write_csv(path: Path, rows: Iterable[Iterable[str]]) -> None:
    """Write a table in which a spreadsheet takes no cell for a formula."""
    formula = ("=", "+", "-", "@", "\t", "\r")
    with atomic(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        csv.writer(text).writerows(
            [f"'{cell}" if cell.startswith(formula) else cell for cell in row] for row in rows
        )
