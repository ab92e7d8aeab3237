"""Reading and writing whole files, and finding the cache."""

import csv
import gzip
import hashlib
import io
import json
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from spotting.errors import SpottingError

MIB = 1 << 20
# Limits on labels and predictions, as docs/data.md states them.
MOST_BYTES = 1024 * MIB
MOST_SWELLING = 200  # real files pack to a tenth or a fortieth
ALWAYS_UNPACKED = 32 * MIB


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


def read_bytes(path: Path) -> bytes:
    """A file of labels or predictions, unpacked if it ends in `.gz`."""
    try:
        if path.suffix.lower() == ".gz":
            packed, size = path.stat().st_size, 0
            with gzip.open(path) as file:  # measured before it is kept, since its header may lie
                while piece := file.read(MIB):
                    size += len(piece)
                    check_size(path, size, packed)
            return gzip.decompress(path.read_bytes())
        check_size(path, path.stat().st_size)
        with path.open("rb") as stream:  # a pipe has no size until it is read
            data = bytearray()
            while piece := stream.read(MIB):
                data += piece
                check_size(path, len(data))
        return bytes(data)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise SpottingError(f"Cannot read {path}: {cause}") from None


def check_size(origin: object, size: int, packed: int | None = None) -> None:
    """Refuse content of `size` bytes that is past the limits, or that swells past all reason."""
    if size > MOST_BYTES:
        raise SpottingError(f"{origin} holds over {MOST_BYTES // MIB} MiB, the limit: split it")
    if packed is not None and size > max(ALWAYS_UNPACKED, packed * MOST_SWELLING):
        raise SpottingError(
            f"{origin} unpacks to over {MOST_SWELLING} times its size, the limit. "
            "If you trust it, unpack it first."
        )


def read_text(path: Path) -> str:
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpottingError(f"{path}, line {line}, is not UTF-8 text: save it as UTF-8") from None
    if "\0" in text:
        raise SpottingError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text


def read_json(path: Path) -> Any:
    """The content of a `.json` or `.json.gz` file."""
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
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
