"""A virtual screen, and programs on it that get real key presses."""

import ctypes
import os
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

PATIENCE = 120  # a first run compiles


@pytest.fixture(scope="module")
def screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def launch(screen):
    programs = []

    def start(*arguments):
        programs.append(Program(screen, arguments))
        return programs[-1]

    yield start
    for program in programs:
        program.process.kill()
        program.process.wait()


class Program:
    """A `pargym` command, which also prints each piece of text as it appears in its window."""

    def __init__(self, screen, arguments):
        self.environment = os.environ | {"DISPLAY": screen, "SDL_VIDEODRIVER": "x11"}
        self.process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-u", "narrator.py", *arguments],
            cwd=Path(__file__).parent,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.lines, self.heard = queue.SimpleQueue(), []
        threading.Thread(target=self._listen, daemon=True).start()
        self.expect("quit")
        self.window = self.xdotool("search", "--sync", "--onlyvisible", "--class", ".").split()[0]
        self.xdotool("windowfocus", "--sync", self.window)

    def _listen(self):
        with self.process.stdout as lines:
            for line in lines:
                self.lines.put(line)
        self.lines.put(None)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=PATIENCE)

    def press(self, keys):
        self.xdotool("key", "--delay", 30, *keys.split())

    def expect(self, text):
        while (line := self.lines.get(timeout=PATIENCE)) is not None:
            self.heard.append(line)
            if text in line:
                return
        pytest.fail(f"it ended without showing {text!r}:\n{''.join(self.heard[-30:])}")

    def click_close_button(self):
        """Send what a window manager would: a WM_DELETE_WINDOW message."""
        x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.environment["DISPLAY"].encode()))
        protocols, delete = (
            x11.XInternAtom(display, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        client_message, window = 33, int(self.window)
        event = (ctypes.c_long * 24)(client_message, 0, 0, 0, window, protocols, 32, delete)
        x11.XSendEvent(display, ctypes.c_long(window), 0, ctypes.c_long(0), event)
        x11.XCloseDisplay(display)

    def exit_status(self):
        return self.process.wait(PATIENCE)
