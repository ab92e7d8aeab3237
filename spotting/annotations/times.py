"""Times as people write them, to exact seconds."""

import re
from fractions import Fraction
from functools import lru_cache

LATEST = 10**7  # seconds

PLAIN = re.compile(r"([0-9]{1,7})(?:[.,]([0-9]{1,30}))?")
CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d)(?:[.,](\d{1,30}))?")
SECONDS = re.compile(r"\+?((?:\d{1,20}[.,]?\d{0,30}|[.,]\d{1,30})(?:[eE][+-]?\d\d?)?)(?:\s*s)?")
# Digits in threes, where the marks leave no doubt which is which.
GROUPED = re.compile(r"\d{1,3}(([\s'\u2019]\d{3})+([.,]\d+)?|(,\d{3})+\.\d+|(\.\d{3})+,\d+)")
GROUPING = re.compile(r"[\s'\u2019]|,(?=.*\.)|\.(?=.*,)")


@lru_cache(maxsize=1 << 13)  # clock times repeat
def parse_time(text: str) -> Fraction:
    """Seconds, `MM:SS.ff` or `HH:MM:SS.ff`, with a decimal point or comma. Or `ValueError`."""
    if match := PLAIN.fullmatch(text := text.strip()):  # by far the commonest, so it is quick
        whole, decimals = match.groups("")
        return Fraction(int(whole + decimals), 10 ** len(decimals))
    plain = GROUPING.sub("", text) if len(text) < 50 and GROUPED.fullmatch(text) else text
    if match := SECONDS.fullmatch(plain):
        seconds = Fraction(match[1].replace(",", "."))
    elif match := CLOCK.fullmatch(plain):
        hours, minutes, whole, decimals = match.groups("0")
        total = (int(hours) * 60 + int(minutes)) * 60 + int(whole)
        seconds = Fraction(int(f"{total}{decimals}"), 10 ** len(decimals))
    elif text.startswith("-"):
        raise ValueError(f"{text[:40]!r} is before the start of the video")
    else:
        raise ValueError(f"{text[:40]!r} is not a time like 83.4, 01:23.4 or 00:01:23.4")
    if seconds > LATEST:
        raise ValueError(f"{text!r} is past the limit of {LATEST:,} seconds")
    return seconds
