"""Delimited text tables, as spreadsheets save them and people type them.

    for row in read_table(path, ["video", "time"], aliases={"file": "video"}):
        row.path("video"), row.seconds("time"), row["team"]

A fault of one row is raised only when that row is asked for a cell, so a caller can note it and go
on. Every error names the file and the place.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath

from spotting.annotations.fields import relative_path
from spotting.annotations.times import parse_time
from spotting.errors import SpottingError, some
from spotting.files import read_text
from spotting.limits import MOST_ITEMS

DELIMITERS = ("\t", ";", ",", "|")
SPACES = " "
BLANKS = " \t\n\u00a0\u202f\u200b\ufeff\x1a"
TOP = 50  # the header is among this many rows

WHOLE = re.compile(r"\+?(\d{1,9})(?:[.,]0{1,2})?")
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # or else three decimals
GUARDED = re.compile(r"'[=+@-]")  # as we write text that a spreadsheet would take for a formula
DECIMALS = re.compile(r"([.,])\d+$")


@dataclass(frozen=True)
class Table:
    file: Path
    columns: Mapping[str, int]  # the position of each, by its name as `column_name` spells it
    delimiter: str
    text: str = field(repr=False)
    width: int
    header_line: int = 0  # 0 where there is none
    _marks: dict[str, set[str]] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator["Row"]:
        """The rows below the header that are neither empty nor the header again."""
        header = None
        for line, cells in _records(self.file, self.text, self.delimiter, self.width):
            if line == self.header_line:
                header = cells
            elif line > self.header_line and cells != header:
                yield Row(self, line, cells)

    def is_decimal(self, mark: str, column: str) -> bool:
        """Whether `1.234` or `1,234` is about one, going by the column's other numbers."""
        if column not in self._marks:
            at = self.columns[column]
            cells = (cell for row in self for cell in row.cells[at : at + 1])
            found = (DECIMALS.search(cell) for cell in cells if not THOUSANDS.fullmatch(cell))
            self._marks[column] = {match[1] for match in found if match}
        marks = self._marks[column]
        return mark in marks if marks else mark == "." or self.delimiter == ";"


@dataclass(slots=True)
class Row:
    table: Table
    line: int
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        """A cell without the spaces around it. Empty if the row or the table lacks it."""
        if len(self.cells) > self.table.width:
            self._check_surplus()
        at = self.table.columns.get(column)
        return self.cells[at] if at is not None and at < len(self.cells) else ""

    def text(self, column: str) -> str:
        """A cell that must hold one line of text."""
        if not (cell := self[column]):
            raise self.error(column, "the cell is empty")
        if "\n" in cell:
            raise self.error(column, "the cell runs over several lines: is a quote left open?")
        return cell[1:] if GUARDED.match(cell) else cell

    def path(self, column: str) -> PurePosixPath:
        return relative_path(self.text(column))

    def integer(self, column: str) -> int:
        if not (match := WHOLE.fullmatch(cell := self.text(column))):
            raise self.error(column, f"{cell[:40]!r} is not a whole number like 0 or 1250")
        return int(match[1])

    def seconds(self, column: str) -> Fraction:
        cell = self.text(column)
        if (match := THOUSANDS.fullmatch(cell)) and not self.table.is_decimal(match[1], column):
            readings = f"{cell.replace(match[1], '')} or {cell.replace(',', '.')}0"
            raise self.error(column, f"{cell!r} can be read in two ways: write {readings}")
        try:
            return parse_time(cell)
        except ValueError as error:
            raise self.error(column, str(error)) from None

    def error(self, column: str | None, cause: str) -> SpottingError:
        place = f", column {column!r}" if column else ""
        return SpottingError(f"{self.table.file}, line {self.line}{place}: {cause}")

    def _check_surplus(self) -> None:
        """Empty cells at the end are harmless, unless a decimal comma has pushed them there."""
        cells, width = self.cells, self.table.width
        numbers = (a[-1:].isdigit() and b.isdigit() for a, b in pairwise(cells[: width - 1]))
        if any(cells[width:]) or (self.table.delimiter == "," and any(numbers)):
            raise self.error(
                None,
                f"{len(cells)} cells for {width} columns. "
                f"Put quotes around a value that holds {self.table.delimiter!r}.",
            )


def read_table(
    file: Path,
    required: Sequence[str | tuple[str, ...]],
    *,
    aliases: Mapping[str, str] | None = None,
    headless: Sequence[Sequence[str]] = (),
) -> Table:
    """A table whose header names the `required` columns, or one of each tuple of them.

    `aliases` leads from other names to ours. `headless` lists the columns that a file without a
    header may have, one list for each width. Such a file may also be split by spaces, of which
    only the first column can hold any.
    """
    text = read_text(file)
    if max(text.count("\n"), text.count("\r")) > MOST_ITEMS:
        raise SpottingError(f"{file} has over {MOST_ITEMS:,} lines, the limit: split it")
    choices = [(need,) if isinstance(need, str) else need for need in required]
    for delimiter in DELIMITERS:
        for line, cells in _top(file, text, delimiter):
            names = _names(cells, aliases or {})
            if all(set(choice) & set(names) for choice in choices):
                return Table(file, _positions(names, file, line), delimiter, text, len(names), line)
    if table := _headless(file, text, headless):
        return table
    first = text.strip()[:80].partition("\n")[0].strip()
    wanted = ", ".join(f"{a} (or {', '.join(b)})" if b else a for a, *b in choices)
    found = f"It begins {first!r}." if first else "It is empty."
    raise SpottingError(f"{file} needs a header that names the columns {wanted}. {found}")


def column_name(heading: str) -> str:
    """`start_time` for ` Start Time`, `start-time` and `START_TIME`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def _names(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    """A column that has our own name keeps its aliases from taking it."""
    names = [column_name(cell) for cell in cells]
    return [name if aliases.get(name) in (None, *names) else aliases[name] for name in names]


def _positions(names: list[str], file: Path, line: int) -> dict[str, int]:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise SpottingError(f"{file}, line {line}: several columns stand for {some(twice)}")
    return {name: at for at, name in enumerate(names) if name}


def _headless(file: Path, text: str, layouts: Sequence[Sequence[str]]) -> Table | None:
    """The first delimiter that gives most of the top rows the width of a layout."""
    for delimiter in DELIMITERS:
        rows = [cells for _, cells in _top(file, text, delimiter)]
        widths = [max(at for at, cell in enumerate(cells, 1) if cell) for cells in rows]
        for layout in layouts:
            if widths.count(len(layout)) * 2 > len(widths):
                return Table(file, _positions(list(layout), file, 0), delimiter, text, len(layout))
    rows = [cells for _, cells in _top(file, text, SPACES)]
    fewest = min((len(cells) for cells in rows if len(cells) > 1), default=0)
    if fitting := [layout for layout in layouts if len(layout) <= fewest]:
        layout = max(fitting, key=len)
        return Table(file, _positions(list(layout), file, 0), SPACES, text, len(layout))
    return None


def _top(file: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The first rows, read leniently, since the delimiter may be the wrong one."""
    with suppress(SpottingError):
        yield from islice(_records(file, text[: 1 << 18], delimiter, strict=False), TOP)


def _records(
    file: Path, text: str, delimiter: str, width: int = 0, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row that is not empty."""
    lines = io.StringIO(text, newline=None)
    if delimiter == SPACES:
        rows = ((n, row.strip().rsplit(maxsplit=width - 1)) for n, row in enumerate(lines, 1))
        yield from ((line, cells) for line, cells in rows if cells)
        return
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if any(cells := [cell.strip(BLANKS) for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SpottingError(f"{file}, line {line}: a quote is out of place ({error})") from None
