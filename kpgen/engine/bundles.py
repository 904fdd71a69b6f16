"""Sort a step's documents into bundles, each of which is padded to one shape and attended in one go."""

from dataclasses import dataclass

import numpy as np

from kpgen.engine.pool import Segment

FETCH = 7  # fetching a key takes as long as attending to it from this many rows
OVERHEAD = {"cpu": 3_000, "cuda": 200_000}  # what a bundle costs beyond its work, in rows times keys
MOST_KEYS = {"cpu": 2560, "cuda": 2**17}  # a CPU's stay in its cache, and a GPU's take little of its memory


@dataclass
class Bundle:
    members: list[int]
    rows: int
    keys: int

    def growth(self, rows: int) -> int:
        """What it would cost to add a member with so many rows."""
        size = len(self.members)
        return ((size + 1) * max(rows, self.rows) - size * self.rows + FETCH) * self.keys

    def padded(self, segments: list[Segment]) -> tuple[np.ndarray, np.ndarray]:
        """Each member's slots, and which of them each of its rows sees. Padding rows see the first."""
        slots = np.empty((len(self.members), self.keys), int)
        visible = np.zeros((len(self.members), self.rows, self.keys), bool)
        visible[..., 0] = True
        for i, member in enumerate(self.members):
            segment = segments[member]
            size, length = segment.visible.shape
            slots[i, :length], slots[i, length:] = segment.slots, segment.slots[0]
            visible[i, :size, :length] = segment.visible
        return slots, visible


def bundled(segments: list[Segment], device: str) -> list[Bundle]:
    """Longest first, a document joins the bundle that it adds least to, unless one of its own costs less."""
    shapes = [(_rounded(len(s.slots), 64), _rounded(len(s.visible), 1)) for s in segments]
    bundles: list[Bundle] = []
    for member in sorted(range(len(shapes)), key=shapes.__getitem__, reverse=True):
        keys, rows = shapes[member]
        best, least = None, OVERHEAD[device] + (rows + FETCH) * keys
        for bundle in bundles:
            if bundle.growth(rows) < least and (len(bundle.members) + 1) * bundle.keys <= MOST_KEYS[device]:
                best, least = bundle, bundle.growth(rows)
        if best:
            best.members.append(member)
            best.rows = max(best.rows, rows)
        else:
            bundles.append(Bundle([member], rows, keys))
    return bundles


def places(bundles: list[Bundle], segments: list[Segment], heads: int) -> np.ndarray:
    """Where each token's heads go, when rows are laid out by bundle, member, head and row."""
    starts, strides, done = np.zeros(len(segments), int), np.zeros(len(segments), int), 0
    for bundle in bundles:
        for member in bundle.members:
            starts[member], strides[member] = done, bundle.rows
            done += heads * bundle.rows
    sizes = np.array([len(segment.visible) for segment in segments])
    first_head = np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)
    return (first_head[:, None] + np.outer(strides.repeat(sizes), range(heads))).ravel()


def _rounded(size: int, grain: int) -> int:
    """Up to 1, 2, ... 8, 10, 12, 14, 16, 20 ... and the grain: oneDNN compiles a kernel for each shape."""
    return size + -size % max(grain, 1 << max(0, size.bit_length() - 3))
