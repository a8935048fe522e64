"""A symmetry index that forgives a painter's hand, and the group that it points to."""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.square import GROUPS, class_of, groups_for, move, needs_square
from azulejo.geometry.warp import Picture, luma, resize

# Set on the real tiles by `benchmarks/symmetry.py`, which also cross-validates it by design.
THRESHOLD = 0.62
_SIDE, _PATCH, _STRIDE = 96, 24, 12
# How far the whole picture may shift, as corners are never exact, and then each patch.
_SHIFT, _REACH = 7, 3
_JOINT = 0.04
# A further move belongs to the group if it scores this near to the best one.
_SLACK = 0.22
_CONTRADICTION = 0.12
# A frame and lines of lettering pass for these groups, so the strokes inside the frame must reach these indices too.
INSIDE_THE_FRAME = {"flip_h": THRESHOLD, "flip_v": THRESHOLD, "c2": 0.54, "d2": 0.54}

Scores = dict[str, float]


def strokes(picture: Picture) -> NDArray[np.float32]:
    """Luma at 96 px without the joints around it, the lighting and the finest grain."""
    rows, columns = (round(_JOINT * side) for side in picture.shape[:2])
    inner = picture[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]
    grey = luma(resize(inner, (_SIDE, _SIDE))).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 6), np.float32)


def without_bands(lines: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without what runs right across or down, as lines of lettering, a sky or a sill do."""
    return np.asarray(lines - lines.mean(axis=0) - lines.mean(axis=1, keepdims=True) + lines.mean(axis=(0, 1)))


def agreement(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    """Each patch's best correlation nearby, weighted by its contrast: 1 for equal strokes."""
    overlaps = cv2.matchTemplate(np.pad(second, _SHIFT), first, cv2.TM_CCORR)
    row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
    padded = np.pad(second, _SHIFT + _REACH, mode="symmetric")[row:, column:]
    total = weight = 0.0
    for top in range(0, _SIDE - _PATCH + 1, _STRIDE):
        for left in range(0, _SIDE - _PATCH + 1, _STRIDE):
            patch = first[top : top + _PATCH, left : left + _PATCH]
            window = padded[top : top + _PATCH + 2 * _REACH, left : left + _PATCH + 2 * _REACH]
            contrast = float(patch.std())
            total += contrast * float(cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED).max())
            weight += contrast
    return total / weight if weight > 1 else 0.0


def move_scores(picture: Picture, group: str = "d4") -> Scores:
    """The index of each move of the group that fits the picture's shape; and of its `middle`, if it may be a sign."""
    square = picture.shape[0] == picture.shape[1]
    lines = strokes(picture)
    names = [name for name in GROUPS[group][1:] if name != "rot270" and (square or not needs_square(name))]
    scores = {name: round(agreement(lines, move(lines, name)), 4) for name in names}
    if "rot90" in scores:
        scores["rot270"] = scores["rot90"]
    if (seen := settle(scores)) in INSIDE_THE_FRAME:
        scores["middle"] = _middle_score(picture, seen)
    return scores


def _middle_score(picture: Picture, group: str) -> float:
    """The best index of the group's moves inside the frame."""
    rows, columns = picture.shape[0] // 6, picture.shape[1] // 6
    lines = without_bands(strokes(picture[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]))
    return round(max(agreement(lines, move(lines, name)) for name in GROUPS[group][1:]), 4)


def group_score(scores: Scores, group: str) -> float:
    """The mean index over a group without its identity; NaN for `none` or a group that does not fit."""
    moves = GROUPS[group][1:]
    return float(np.mean([scores.get(name, np.nan) for name in moves])) if moves else float("nan")


def settle(scores: Scores, label: str = "", threshold: float = THRESHOLD) -> str:
    """The largest group that the picture supports, among those that the label allows."""
    if label in GROUPS:
        return label
    means = {group: group_score(scores, group) for group in groups_for(label)}
    means = {group: mean for group, mean in means.items() if not np.isnan(mean)}
    best = max(means.values(), default=0.0)
    if not means or (not label and best < threshold):
        return "none"
    weakest = {group: min(scores[name] for name in GROUPS[group][1:]) for group in means}
    floor = best - _SLACK if label else max(best - _SLACK, threshold - _SLACK / 2)
    supported = [group for group in means if weakest[group] >= min(floor, max(weakest.values()))]
    group = max(supported, key=lambda group: (len(GROUPS[group]), means[group]))
    return group if label or scores.get("middle", 1) >= INSIDE_THE_FRAME.get(group, 0) else "none"


def contradiction(scores: Scores, label: str) -> str:
    """What the picture says against a label, or nothing if it agrees or is unclear."""
    labelled, seen = settle(scores, label), settle(scores)
    if label and group_score(scores, labelled) < THRESHOLD - _CONTRADICTION:
        return f"labelled {label}, but scores only {group_score(scores, labelled):.2f} on it and looks like {seen}"
    if label and class_of(seen) not in (class_of(labelled), "none"):
        score = group_score(scores, seen)
        return f"labelled {label}, but scores {score:.2f} as {seen}" if score > THRESHOLD + _CONTRADICTION else ""
    return ""
