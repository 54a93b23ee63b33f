"""Imports pygame quietly, and checks that it is the community edition."""

import os

from pargym.errors import MissingExtraError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows the SIGTERM meant for the program

import pygame

__all__ = ["Point", "Rect", "pygame"]

if not getattr(pygame, "IS_CE", False):
    raise MissingExtraError(
        "pargym draws with pygame-ce, which installing or removing pygame has damaged; "
        "run 'pip uninstall -y pygame pygame-ce', and then 'pip install pygame-ce'"
    )

Point = pygame.Vector2
Rect = pygame.FRect
