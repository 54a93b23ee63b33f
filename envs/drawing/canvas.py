"""Drawing in units of layout, so that one picture is sharp at any size."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np

from pargym.envs.drawing import sprites
from pargym.envs.drawing.backend import Point, Rect, pygame
from pargym.envs.drawing.colours import BACKDROP, INK, Colour
from pargym.types import Array

XY: TypeAlias = Point | tuple[float, float]


@dataclass(frozen=True)
class Canvas:
    surface: pygame.Surface
    scale: float  # pixels to a unit
    origin: XY = (0, 0)  # in the surface's pixels

    @classmethod
    def blank(cls, size: XY, scale: float) -> Self:
        """Its sides are even numbers of pixels, as video codecs want."""
        surface = pygame.Surface([max(2, 2 * round(side * scale / 2)) for side in size], depth=32)
        surface.fill(BACKDROP)
        return cls(surface, scale)

    def at(self, corner: XY) -> Self:
        """The same picture, with its origin moved to `corner`."""
        return replace(self, origin=round(self._pixel(corner)))

    def within(self, rect: Rect) -> Self:
        """The same picture and coordinates, with nothing drawn outside `rect`."""
        area = self._area(rect).clip(self.surface.get_rect())
        return replace(self, surface=self.surface.subsurface(area), origin=Point(self.origin) - area.topleft)

    def locate(self, pixel: XY) -> Point:
        return (Point(pixel) - self.origin) / self.scale

    def pixels(self) -> Array:
        """The picture as (height, width, 3) bytes."""
        width, height = self.surface.get_size()
        data = bytearray(pygame.image.tobytes(self.surface, "RGB"))
        return np.ndarray((height, width, 3), np.uint8, data)

    def packed(self) -> Array:
        """The picture itself, not a copy, as (height, width) integers of the form 0xRRGGBB."""
        return pygame.surfarray.pixels2d(self.surface).T

    def paste(self, other: Self, rect: Rect) -> None:
        """Copy `rect` from another picture of the same scale."""
        self.surface.blit(other.surface, self._area(rect), other._area(rect))

    def png(self) -> bytes:
        """The picture as the contents of a PNG file."""
        pygame.image.save(self.surface, file := io.BytesIO(), "png")
        return file.getvalue()

    def box(self, rect: Rect, colour: Colour, radius: float = 0, outline: float = 0) -> None:
        """A rectangle with round corners: filled, or only an outline that thick."""
        area, edge = self._area(rect), self._length(outline) if outline else 0
        r = min(max(round(radius * self.scale), edge), area.w // 2, area.h // 2)
        if r > 0:
            corners = sprites.ring(r, edge, colour)
            for x, from_x in ((area.left, 0), (area.right - r, r)):
                for y, from_y in ((area.top, 0), (area.bottom - r, r)):
                    self.surface.blit(corners, (x, y), (from_x, from_y, r, r))
        tall, wide = area.inflate(-2 * r, 0), area.inflate(0, -2 * r)
        parts = [tall, wide]
        if edge:
            parts = [pygame.Rect(tall.x, y, tall.w, edge) for y in (area.top, area.bottom - edge)]
            parts += [pygame.Rect(x, wide.y, edge, wide.h) for x in (area.left, area.right - edge)]
        for part in parts:
            self.surface.fill(colour, part.clip(self.surface.get_rect()))

    def disc(self, centre: XY, radius: float, colour: Colour, outline: float = 0) -> None:
        sprite = sprites.ring(self._length(radius), self._length(outline) if outline else 0, colour)
        self.surface.blit(sprite, sprite.get_rect(center=round(self._pixel(centre))))

    def polygon(self, points: Sequence[XY], colour: Colour) -> None:
        pixels = [self._pixel(point) - (0.5, 0.5) for point in points]
        pygame.draw.aalines(self.surface, colour, True, pixels)
        pygame.draw.polygon(self.surface, colour, [round(pixel) for pixel in pixels])

    def line(self, points: Sequence[XY], colour: Colour, width: float) -> None:
        for start, end in pairwise(map(Point, points)):
            if start != end:
                side = (end - start).normalize().rotate(90) * max(0, width - 1 / self.scale) / 2
                self.polygon([start + side, end + side, end - side, start - side], colour)
        for point in points:
            self.disc(point, width / 2, colour)

    def arrow(self, points: Sequence[XY], colour: Colour, width: float) -> None:
        tip = Point(points[-1])
        back = (Point(points[-2]) - tip).normalize() * 3 * width
        side = back.rotate(90) * 0.6
        self.line([*points[:-1], tip + back], colour, width)
        self.polygon([tip, tip + back + side, tip + back - side], colour)

    def stamp(self, shape: sprites.Shape, centres: Sequence[XY] | Array, side: float, colour: Colour) -> None:
        """Draw one small shape in many places."""
        sprite = sprites.glyph(shape, self._length(side), colour)
        corners = np.array(centres).reshape(-1, 2) * self.scale + tuple(self.origin) - sprite.get_width() / 2
        self.surface.fblits([(sprite, corner) for corner in corners.round().tolist()])

    def image(self, rgb: Array, rect: Rect) -> None:
        """Stretch (height, width, 3) bytes over `rect`."""
        area = self._area(rect)
        source = pygame.image.frombytes(rgb.tobytes(), (rgb.shape[1], rgb.shape[0]), "RGB")
        shrinks = source.get_width() > area.w or source.get_height() > area.h
        resize = pygame.transform.smoothscale if shrinks else pygame.transform.scale
        self.surface.blit(resize(source, area.size), area)

    def text(
        self,
        text: str,
        place: XY,
        size: float,
        colour: Colour = INK,
        *,
        anchor: str = "center",
        bold: bool = False,
        width: float = 4096,
        wrap: bool = False,
    ) -> Rect:
        """Write with its `anchor` (a Rect's attribute) at `place`, and return the room that it took."""
        sprite = sprites.words(text, self._length(size), colour, bold, self._length(width), wrap)
        area = sprite.get_rect(**{anchor: round(self._pixel(place))})
        self.surface.blit(sprite, area)
        return Rect(self.locate(area.topleft), Point(area.size) / self.scale)

    def _pixel(self, point: XY) -> Point:
        return Point(point) * self.scale + self.origin

    def _length(self, units: float) -> int:
        return max(1, round(units * self.scale))

    def _area(self, rect: Rect) -> pygame.Rect:
        corner = round(self._pixel(rect.topleft))
        return pygame.Rect(corner, round(self._pixel(rect.bottomright)) - corner)
