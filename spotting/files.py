"""Reading and writing whole files, and finding the cache."""

import csv
import gzip
import hashlib
import io
import json
import os
import uuid
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec
import yaml

from spotting.errors import SpottingError
from spotting.limits import MIB, check_json, check_size, check_yaml


def cache_folder() -> Path:
    """Where video indexes and the frame store live. It can be deleted at any time."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("SPOTTING_CACHE") or shared / "spotting").expanduser()


def edition_of(path: Path) -> str:
    """A name that is quick to find, and changes with any write to the file: no program can set
    back the time of its last change of status.
    """
    status = path.stat()
    facts = path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return hashlib.blake2b(ascii(facts).encode(), digest_size=12).hexdigest()


def fingerprint(path: Path) -> str:
    """A name for a file's content, for which all of it is read. Copies share it."""
    size, part = path.stat().st_size, 2 * MIB

    def summary(start: int) -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            data = file.read(part)
        return data[:4096] + zlib.crc32(data).to_bytes(4)  # a whole hash is much slower

    digest = hashlib.blake2b(str(size).encode(), digest_size=12)
    with ThreadPoolExecutor(4) as threads:
        for each in (threads.map if size > part else map)(summary, range(0, size, part)):
            digest.update(each)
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
        check_size(path, size := path.stat().st_size)
        if path.suffix.lower() == ".gz":
            with gzip.open(path) as file:
                for _ in _pieces(file, path, size):  # measured before any of it is kept
                    pass
                file.rewind()
                return file.read()
        with path.open("rb") as stream:
            return stream.read() if size else b"".join(_pieces(stream, path))  # a pipe has no size
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise SpottingError(f"Cannot read {path}: {cause}") from None
    except MemoryError:
        raise SpottingError(f"There is not enough memory to read {path}") from None


def _pieces(stream: io.BufferedIOBase, path: Path, packed: int | None = None) -> Iterator[bytes]:
    size = 0
    while piece := stream.read(MIB):
        check_size(path, size := size + len(piece), packed)
        yield piece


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
    return parse_json(read_bytes(path), path)


def parse_json(data: bytes, origin: object) -> Any:
    try:
        check_json(data, origin)
        content = json.loads(data, object_pairs_hook=_object)
        if b"\\ud" in data or b"\\uD" in data:
            msgspec.json.encode(content)  # half of a character parses, but can never be written
        return content
    except (ValueError, RecursionError) as error:
        raise SpottingError(f"{origin} is not valid JSON: {error}") from None
    except MemoryError:
        raise SpottingError(f"There is not enough memory to read {origin}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The last value would silently win, and so lose a list of events or a label."""
    if len(content := dict(pairs)) < len(pairs):
        key = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        if any(value != content[key] for name, value in pairs if name == key):
            raise ValueError(f"{key!r} comes twice in the object that begins {str(pairs[0])[:60]}")
    return content


def read_yaml(path: Path) -> Any:
    """A config that someone else may have written, as plain data."""
    try:
        check_yaml(data := read_bytes(path), path)
        return yaml.safe_load(data)
    except (yaml.YAMLError, ValueError) as error:
        raise SpottingError(f"{path} is not plain YAML: {error}") from None


def write_json(path: Path, content: Any, *, indent: int = 0) -> None:
    """Write a `.json` or `.json.gz` file. NaN becomes null."""
    data = msgspec.json.format(msgspec.json.encode(content), indent=indent) + b"\n"
    with atomic(path) as file:
        file.write(gzip.compress(data, compresslevel=1) if path.suffix == ".gz" else data)


def write_csv(path: Path, rows: Iterable[Iterable[str]]) -> None:
    """Write a table in which a spreadsheet takes no cell for a formula."""
    with atomic(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        csv.writer(text).writerows(map(as_text, row) for row in rows)


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
