"""A recording's path that a notebook shows as the recording."""

from base64 import b64encode
from pathlib import Path
from typing import Any

# As HTML too, because exported pages and some hosted notebooks show no image/gif.
_TAGS = {
    ".gif": ("image/gif", '<img alt="The policies playing" src="{}">'),
    ".png": ("image/png", '<img alt="The policies at one step" src="{}">'),
    ".mp4": ("video/mp4", '<video controls src="{}"></video>'),
}


class RecordingPath(type(Path())):  # type: ignore[misc]  # Path itself takes subclasses only from 3.12
    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        if self.suffix.lower() not in _TAGS or not self.is_file():  # `parent` and `/` keep the class
            return {}
        kind, tag = _TAGS[self.suffix.lower()]
        data = b64encode(self.read_bytes()).decode()
        page = {"text/html": tag.format(f"data:{kind};base64,{data}")}
        return page | {kind: data} if kind.startswith("image") else page
