"""Measuring many pictures, each in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.metrics.measure import measure
from azulejo.metrics.own import OwnFunction
from azulejo.metrics.sample import Measured


@dataclass(frozen=True)
class Request:
    """How to measure a picture: by a group and a laying and, in img2img, against its reference."""

    image: str
    group: str = "none"
    laying: str = "none"
    task: str = ""
    reference: str = ""


def measure_all(
    requests: Sequence[Request],
    read: Callable[[str], Picture],
    intact: Mapping[str, Mask] | None = None,
    functions: Sequence[OwnFunction] = (),
) -> list[dict[str, Any]]:
    """`intact` is False at the losses of those references that have any."""
    reference = cache(lambda name: Measured(read(name), (intact or {}).get(name)))
    rows = []
    for request in requests:
        image, input_tile = (
            Measured(read(request.image)),
            reference(request.reference) if request.task == "img2img" else None,
        )
        row = measure(image, request.group, request.laying, input_tile, any_axis=request.task == "text2img")
        given = image.picture, input_tile.picture if input_tile else None
        rows.append(row | {function.name: function.of(request.image, *given) for function in functions})
    return rows
