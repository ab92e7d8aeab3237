"""Timings of the public commands and API. See docs/performance.md."""
