"""Runs a `pargym` command, and prints each text that a frame has and the one before did not."""

import sys
import threading

from pargym.envs.drawing import Canvas, Window
from pargym.scripts.main import main

frames = [[], []]
write, present = Canvas.text, Window.present


def ponders_for_ever(_observation):
    threading.Event().wait()


def narrated_write(canvas, text, *arguments, **options):
    frames[-1].append(text)
    return write(canvas, text, *arguments, **options)


def narrated_present(window, fps):
    frames[-1].append(f"{window._native.size} pixels")
    for text in frames[-1]:
        if text not in frames[0]:
            print(text)
    frames[:] = frames[-1], []
    return present(window, fps)


if __name__ == "__main__":
    Canvas.text, Window.present = narrated_write, narrated_present
    sys.exit(main())
