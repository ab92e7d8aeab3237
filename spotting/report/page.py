"""One HTML file that holds its style, its script and its data."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from spotting.errors import SpottingError
from spotting.files import atomic

# They become one script and one style sheet, in this order.
SCRIPTS = (
    *("elements", "data", "tally"),
    *("player", "painter", "timeline", "lists", "charts", "analysis"),
    "main",
)
STYLES = ("page", "viewer", "timeline", "analysis", "narrow")
SIGNATURE = b'<meta name="generator" content="spotting report">'


class Page:
    """Data enters as Base64 alone, so no name can be taken for markup."""

    def __init__(self, path: Path, room: float) -> None:
        """`room` is the bytes of the page that videos may take."""
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise SpottingError(f"output={path} must name an .html file")
        if path.exists():
            with path.open("rb") as file:
                if (head := file.read(1000)) and SIGNATURE not in head:
                    raise SpottingError(f"{path} is not an earlier report, and would be lost")
        self.path, self.room = path, room * 3 / 4
        self._blocks: list[bytes] = []

    def attach(self, data: bytes) -> int:
        """The number by which the script finds `data`, which it decodes only on demand."""
        self._blocks.append(data)
        return len(self._blocks) - 1

    def attach_zipped(self, data: bytes) -> int:
        return self.attach(gzip.compress(data, compresslevel=4, mtime=0))

    def attach_json(self, content: Any) -> int:
        text = json.dumps(content, separators=(",", ":"), default=lambda array: array.tolist())
        return self.attach_zipped(text.encode())

    def write(self, content: Any) -> None:
        """The script starts from `content`, which is the last block."""
        self.attach_json(content)
        script = "\n".join(_read(f"{name}.js") for name in SCRIPTS)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        style = "\n".join(_read(f"{name}.css") for name in STYLES)
        parts = {"style": style, "script": script, "digest": digest}
        before, after = (Template(p).substitute(parts) for p in _read("page.html").split("$blocks"))
        with atomic(self.path) as file:
            file.write(before.encode())
            for block in self._blocks:
                file.write(b'<script type="text/plain">%s</script>\n' % base64.b64encode(block))
            file.write(after.encode())


def _read(name: str) -> str:
    return (files("spotting.report") / "web" / name).read_text(encoding="utf-8")
