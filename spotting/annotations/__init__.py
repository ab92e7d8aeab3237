"""Annotation formats. Each is one function from a root folder and a split to a `Catalog`."""

from spotting.annotations.catalog import Catalog, Entry, Event
from spotting.annotations.csv import read_csv
from spotting.annotations.e2e import read_e2e
from spotting.annotations.loose import read_any, read_files
from spotting.annotations.osl import read_osl
from spotting.annotations.soccernet import read_soccernet

__all__ = [
    "Catalog",
    "Entry",
    "Event",
    "read_any",
    "read_csv",
    "read_e2e",
    "read_files",
    "read_osl",
    "read_soccernet",
]
