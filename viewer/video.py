"""Frames to a GIF or an MP4, streamed through ffmpeg so that memory does not grow with their number."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import imageio_ffmpeg

from pargym.files import atomic
from pargym.types import Array

FPS = 20  # a GIF counts time in hundredths of a second
SUFFIXES = (".gif", ".mp4")


def write_video(frames: Iterator[Array], path: Path) -> None:
    """The file appears only when it is whole."""
    first = next(frames)
    frames = chain([first], frames)
    raw = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {FPS} -i -".split()
    with atomic(path.absolute()) as partial:  # absolute, or ffmpeg could take the name for an option or a URL
        if path.suffix.lower() == ".mp4":
            _ffmpeg(
                [*raw, "-preset", "veryfast", "-pix_fmt", "yuv420p", "-movflags", "+faststart", partial],
                frames,
            )
            return
        # A GIF's palette depends on all its frames, so they wait on disk, losslessly, until it is known.
        with tempfile.TemporaryDirectory(prefix=".pargym-", dir=partial.parent) as folder:
            lossless, palette = Path(folder, "frames.mov"), Path(folder, "palette.nut")
            _ffmpeg([*raw, "-c:v", "qtrle", "-g", "10000", lossless], frames)
            _ffmpeg(["-i", lossless, "-vf", "framestep=3,palettegen", "-c:v", "rawvideo", palette])
            apply = "paletteuse=dither=none:diff_mode=rectangle"
            _ffmpeg(["-i", lossless, "-i", palette, "-lavfi", apply, partial])


def _ffmpeg(arguments: list[str | Path], frames: Iterable[Array] = ()) -> None:
    command: list[str | Path] = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *arguments]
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
