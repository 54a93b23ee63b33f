"""Real windows on a virtual screen, driven by real keys and clicks."""

import subprocess
import sys

import pytest


def test_every_key_of_watch(launch):
    watch = launch("watch", "Hanoi", "recursive", "random", "--seed", "7", "--step", "15", "--set", "disks=5")
    watch.press("space n")
    watch.expect("seed 8")
    watch.press("Right Right Right")
    watch.expect("step 3 ")
    watch.press("Left")
    watch.expect("step 2 ")
    watch.press("e")
    watch.expect("move disk 1: C → B")
    watch.xdotool("windowsize", watch.window, 500, 300)
    watch.expect("(500, 300) pixels")
    watch.press("e Up Up Up Up Up Up Up Down")
    watch.expect("paused · speed 64x")
    watch.press("space")
    watch.expect("Solved")
    watch.press("q")
    assert watch.exit_status() == 0


def test_closing_during_a_slow_move_ends_the_program(launch):
    watch = launch("watch", "Hanoi", "narrator:ponders_for_ever")
    watch.expect("thinking…")
    watch.click_close_button()
    assert watch.exit_status() == 0


@pytest.mark.slow
def test_an_untouched_window_closes_by_itself(launch):
    watch = launch("watch", "Hanoi", "--set", "disks=1")
    watch.expect("Solved")
    assert watch.exit_status() == 0


def test_playing_hanoi_with_keys_and_mouse(launch):
    play = launch("play", "Hanoi", "--set", "disks=2")
    play.press("a c u h")
    play.expect("Par would play AB.")
    play.press("1 2 a c")
    play.expect("step 2 ")
    for x in (350, 550):
        play.xdotool("mousemove", "--window", play.window, x, 350, "click", 1)
    play.expect("Your return: -3. Par (optimal): -3.")
    play.press("Escape")
    assert play.exit_status() == 0


def test_the_live_sea_writes_what_it_showed(launch, tmp_path):
    sea = launch("simulate", "--watch", "--ticks", "40", "--csv", str(tmp_path / "sea.csv"))
    sea.press("space Right Up Up Up space")
    sea.expect("the end")
    sea.press("q")
    assert sea.exit_status() == 0
    assert (tmp_path / "sea.csv").read_text().splitlines()[-1].startswith("40,")


def test_env_windows_outlive_each_other_and_a_foreign_quit(screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
    program = """
import gymnasium as gym, pargym, pygame
one, other = (gym.make("Hanoi-v0", render_mode="human") for _ in range(2))
one.reset(), other.reset()
pygame.display.quit(), pygame.quit()
one.step(0), other.step(0)
one.close(), other.step(1), one.reset()
pygame.quit(), one.close(), other.close()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
