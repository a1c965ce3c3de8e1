"""Places the labels of a chart's marks. None is left out, and each has a line to its mark."""

import math
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple

LINE, WIDEST_LABEL = 12, 170
# Marks that are nearer than this hide one another, so they share a label.
SAME_PLACE = 5
MARK_RADIUS, CELL = 6, 3
# Diagonals come first, since whiskers run along the axes.
ANGLES = [math.radians(turn + side) for turn in (45, 22, 68, 0) for side in (270, 180, 0, 90)]
REACHES = range(12, 400, 9)
# A label goes this far for a line that touches no other mark.
CLEAR_REACH = 60

Pixel = tuple[float, float]
Cells = set[tuple[int, int]]


class Tag(NamedTuple):
    """A label's lines, its mark, the end of the line from there, and its own middle, in pixels."""

    lines: list[str]
    mark: Pixel
    end: Pixel
    middle: Pixel


def text_width(text: str) -> float:
    """About how many pixels it takes in a chart."""

    def width(letter: str) -> float:
        if letter in "MWmw" or unicodedata.east_asian_width(letter) in ("W", "F"):
            return 11
        return 7.8 if letter.isupper() else 6.1

    return sum(map(width, text))


def wrapped(text: str, width: float) -> list[str]:
    return textwrap.wrap(text, int(width * len(text) / text_width(text))) if text.strip() else [""]


def place_tags(marks: Sequence[tuple[Pixel, str]], corners: tuple[Pixel, Pixel]) -> list[Tag]:
    """`marks` has each one's place and label, if it has any. Labels keep between the `corners`."""
    size = 2 * MARK_RADIUS
    marked: Cells = set().union(*(_cells(place, size, size) for place, _ in marks))
    written: Cells = set()
    crossed: Cells = set()
    tags = []
    for mark, texts in _sharing(marks).items():
        lines = wrapped(_in_runs(texts), WIDEST_LABEL)
        width, height = max(map(text_width, lines)) + 7, LINE * len(lines)
        taken, fallback = marked | written | crossed, None
        for reach, tag in _options(lines, mark, width, height):
            if fallback and reach > CLEAR_REACH:
                break
            if _inside(tag.middle, width, height, corners) and taken.isdisjoint(
                _cells(tag.middle, width, height)
            ):
                line = _line(tag)
                if line.isdisjoint(written) and line.isdisjoint(marked):
                    fallback = tag
                    break
                fallback = fallback or tag
        # In a chart with no room left, a label that overlaps is better than none.
        tags.append(fallback or next(_options(lines, mark, width, height))[1])
        written |= _cells(tags[-1].middle, width, height)
        crossed |= _line(tags[-1])
    return tags


def _sharing(marks: Sequence[tuple[Pixel, str]]) -> dict[Pixel, list[str]]:
    shared: dict[Pixel, list[str]] = {}
    for place, text in marks:
        if text:
            near = (other for other in shared if math.dist(other, place) < SAME_PLACE)
            shared.setdefault(next(near, place), []).append(text)
    return shared


def _in_runs(texts: Sequence[str]) -> str:
    """Words first, and then numbers, like `2, 4-7`."""
    said = [text for text in texts if not text.isdecimal()]
    numbers = sorted(int(text) for text in texts if text.isdecimal())
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        said += [f"{run[0]}\u2013{run[-1]}"] if len(run) > 2 else map(str, run)
    return ", ".join(said)


def _options(
    lines: list[str], mark: Pixel, width: float, height: float
) -> Iterator[tuple[int, Tag]]:
    """Places around the mark, from the nearest outwards, each with its distance."""
    for reach, angle in product(REACHES, ANGLES):
        across, down = math.cos(angle), math.sin(angle)
        end = round(mark[0] + reach * across, 1), round(mark[1] + reach * down, 1)
        longer = max(abs(across), abs(down))
        middle = end[0] + width / 2 * across / longer, end[1] + height / 2 * down / longer
        yield reach, Tag(lines, mark, end, (round(middle[0], 1), round(middle[1], 1)))


def _inside(middle: Pixel, width: float, height: float, corners: tuple[Pixel, Pixel]) -> bool:
    (left, top), (right, bottom), (x, y) = *corners, middle
    return (
        left + width / 2 <= x <= right - width / 2 and top + height / 2 <= y <= bottom - height / 2
    )


def _cells(middle: Pixel, width: float, height: float) -> Cells:
    def covered(centre: float, size: float) -> range:
        return range(round((centre - size / 2) / CELL), round((centre + size / 2) / CELL) + 1)

    return set(product(covered(middle[0], width), covered(middle[1], height)))


def _line(tag: Tag) -> Cells:
    """The cells that it crosses once it has left its own mark."""
    (x0, y0), (x1, y1), length = tag.mark, tag.end, math.dist(tag.mark, tag.end)
    shares = (step / length for step in range(2 * MARK_RADIUS, round(length), CELL))
    return {
        (round((x0 + share * (x1 - x0)) / CELL), round((y0 + share * (y1 - y0)) / CELL))
        for share in shares
    }
