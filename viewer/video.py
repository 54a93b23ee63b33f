"""Frames to a GIF or an MP4, streamed so that memory does not grow with their number."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import GifImagePlugin, Image

from pargym.files import atomic
from pargym.types import Array

FPS = 20  # a GIF counts time in hundredths of a second
SUFFIXES = (".gif", ".mp4")

_MAX_COLOURS = 255  # in a frame of a GIF, beside the clear one
_KEEP = 1  # the GIF's code for a frame that stays under the next


def write_video(frames: Iterator[Array], path: Path) -> None:
    """Write frames as `Canvas.packed` gives them. The file appears only when it is whole."""
    first = next(frames)
    write = _write_mp4 if path.suffix.lower() == ".mp4" else _write_gif
    with atomic(path.absolute()) as partial:  # absolute, or ffmpeg could take the name for an option or a URL
        write(chain([first], frames), first.shape[::-1], partial)


def _write_gif(frames: Iterable[Array], size: tuple[int, ...], path: Path) -> None:
    """Each frame holds only the pixels that changed. Few do, so this is much quicker than ffmpeg."""
    width, height = size
    header, _ = GifImagePlugin.getheader(Image.new("P", (width, height)), info={"loop": 0})
    with path.open("wb") as file:
        file.writelines(header)
        shown = None
        for frame in frames:
            changed = np.ones(frame.shape, np.bool_) if shown is None else frame != shown
            file.writelines(_gif_frame(frame, changed))
            shown = frame
        file.write(b";")


def _gif_frame(frame: Array, changed: Array) -> list[bytes]:
    """The rectangle around the changed pixels, with a palette of their own. The other pixels are clear."""
    if not changed.any():
        changed[0, 0] = True  # a frame cannot be empty
    rows, columns = (np.flatnonzero(changed.any(axis=axis)).tolist() for axis in (1, 0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    colours = frame[box][changed[box]]
    line = Image.frombytes("RGB", (len(colours), 1), colours.tobytes(), "raw", "BGRX").quantize(_MAX_COLOURS)
    clear = int(np.asarray(line).max()) + 1
    indices = np.full(changed[box].shape, clear, np.uint8)
    indices[changed[box]] = np.asarray(line)[0]
    patch = Image.fromarray(indices)
    patch.putpalette([*(line.getpalette() or [])[: 3 * clear], 0, 0, 0])
    settings = {"duration": 1000 // FPS, "transparency": clear, "disposal": _KEEP}
    return GifImagePlugin.getdata(patch, (columns[0], rows[0]), include_color_table=True, **settings)


def _write_mp4(frames: Iterable[Array], size: tuple[int, ...], path: Path) -> None:
    raw = f"-loglevel error -f rawvideo -pix_fmt bgr0 -s {size[0]}x{size[1]} -r {FPS} -i -"
    encoded = "-preset veryfast -pix_fmt yuv420p -movflags +faststart"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *raw.split(), *encoded.split(), str(path)]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert process.stdin is not None
        try:
            with suppress(BrokenPipeError), process.stdin:  # if it stops early, its log says why
                for frame in frames:
                    process.stdin.write(frame.data)
            process.wait()
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            log.seek(0)
            cause = log.readline().strip() or f"exit status {process.returncode}"
            raise OSError(f"ffmpeg could not write the recording ({cause})")
