"""Images from elsewhere, made comparable."""

from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp


def at_common_size(picture: Picture, size: int | tuple[int, int] | list[int], name: str) -> Picture:
    """At a reference's width and height or, given one number, at that side in its own proportions."""
    ratio = picture.shape[1] / picture.shape[0]
    width, height = quads.bucket(ratio, size) if isinstance(size, int) else size
    if not quads.counts_as_square(ratio * height / width):
        raise InputError(
            f"{name} is {ratio:.2f} to 1 but its reference is {width / height:.2f} to 1; crop it, or score it as"
            " text2img"
        )
    return warp.resize(picture, (width, height))
