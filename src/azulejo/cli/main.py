"""The commands and their options. Each imports its work when it runs, so that help is instant."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated

import typer

import azulejo
from azulejo.errors import InputError
from azulejo.files.paths import as_typed
from azulejo.process import tune_for_torch

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Out = Annotated[Path, typer.Option(help="Where to write.")]
Symmetry = Annotated[str, typer.Option(help="central, diagonal, none or an exact group; detected if not given.")]
Laying = Annotated[str, typer.Option(help="repeat, rotate, mirror or none; from the symmetry if not given.")]
Model = Annotated[str | None, typer.Option(help="A diffusers folder or hub id; the pocket model if not given.")]
Vae = Annotated[str | None, typer.Option(help="A folder, file or hub id, in place of the model's own VAE.")]
Lora = Annotated[Path | None, typer.Option(help="An adapter in safetensors; with --study, also a name of its.")]
Study = Annotated[Path | None, typer.Option(help="A results folder, whose model, LoRA and sampling are used.")]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """A command whose paths may have `~` and variables, which a shell leaves as they are in `--out=~/tiles`."""

    def expanded(value: object) -> object:
        if isinstance(value, list):
            return list(map(expanded, value))
        return as_typed(value) if isinstance(value, Path) else value

    @wraps(function)
    def with_paths_as_typed(**given: object) -> None:
        function(**{name: expanded(value) for name, value in given.items()})

    return app.command()(with_paths_as_typed)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"azulejo {azulejo.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tools around the azulejo workflow."""


@command
def init(folder: Path) -> None:
    """Make a study folder in which `snakemake` runs."""
    from azulejo.cli.init import make_study

    make_study(folder)


@command
def upgrade(folder: Path) -> None:
    """Bring a study folder's workflow up to this release. Its config, data and results stay."""
    from azulejo.cli.upgrade import upgrade_study

    upgrade_study(folder)


@command
def clean(
    results: Path,
    delete: Annotated[bool, typer.Option("--delete", help="Remove what is listed.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Also the history, but for its last report.")] = False,
) -> None:
    """List the stored adapters and images that nothing current or pinned uses."""
    from azulejo.cli.clean import clean_results

    clean_results(results, delete, history)


@command
def check(
    sheet: Path,
    quick: Annotated[
        bool, typer.Option("--quick", help="Do not compare labels and designs with the pictures.")
    ] = False,
) -> None:
    """List every problem in a sheet, folder or export, and print it as a normalised sheet."""
    from azulejo.cli.check import check_sheet

    raise typer.Exit(check_sheet(sheet, quick))


@command
def align(
    photos: Annotated[list[Path], typer.Argument(help="Photos, folders, sheets or exports.")],
    out: Out,
    whole: Annotated[bool, typer.Option("--whole", help="Each photo is one tile, already cropped.")] = False,
    size: Annotated[int, typer.Option(min=32, max=4096, help="Side of the PNGs, in pixels.")] = 256,
    finder: Annotated[
        str | None, typer.Option(help="A folder with DINOv2-small, where it cannot be downloaded.")
    ] = None,
    captions: Annotated[
        bool, typer.Option("--captions", help="Also caption the sheet's earlier rows, but for your own captions.")
    ] = False,
) -> None:
    """Find and rectify tiles; write their PNGs, and add them to a sheet that runs as it is."""
    from azulejo.cli.align import align_photos

    raise typer.Exit(align_photos(photos, out, whole, size, finder, captions))


@command
def review(
    sheet: Annotated[Path, typer.Argument(help="A CSV sheet, or the folder that `align` wrote.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; chosen for you if not given.")] = 0,
) -> None:
    """Correct a sheet in the browser. Each edit is saved straight into it."""
    from azulejo.cli.review import review_sheet

    review_sheet(sheet, port)


@command
def score(
    images: Annotated[list[Path], typer.Argument(help="Images or folders. A folder's name is its images' method.")],
    out: Out,
    reference: Annotated[Path | None, typer.Option(help="The aligned tile that the images reconstruct.")] = None,
    real: Annotated[
        Path | None, typer.Option(help="A folder of cropped real tiles, or a sheet: adds the style gap to them.")
    ] = None,
    space: Annotated[Path | None, typer.Option(help="A study's style_space.json.")] = None,
    symmetry: Symmetry = "",
    laying: Laying = "",
    text2img: Annotated[bool, typer.Option("--text2img", help="The images reconstruct nothing.")] = False,
    encoder: Annotated[
        str | None, typer.Option(help="A folder or hub id; by default the space's, or DINOv2-small.")
    ] = None,
) -> None:
    """Measure images from anywhere, as the study measures its own."""
    from azulejo.cli.score import score_images

    score_images(images, reference, real, out, space, symmetry, laying, text2img, encoder)


@command
def compare(
    a: Annotated[Path, typer.Argument(help="A results folder, or a state in its history/.")],
    b: Annotated[Path, typer.Argument(help="Another. Differences are B minus A.")],
    out: Out,
    space: Annotated[Path | None, typer.Option(help="A style_space.json; by default B's.")] = None,
    encoder: Annotated[str | None, typer.Option(help="Where the space's encoder is, if it has moved.")] = None,
) -> None:
    """Did more tiles or other settings help? Scores two runs in one style space; trains and draws nothing."""
    from azulejo.cli.compare import compare_runs

    compare_runs(a, b, out, space, encoder)


@command
def restore(
    photo: Annotated[Path, typer.Argument(help="A patterned wall, or one aligned tile.")],
    out: Out,
    mask: Annotated[Path | None, typer.Option(help="White where tiles are lost; proposed if not given.")] = None,
    copy: Annotated[
        list[Path] | None, typer.Option(help="Another aligned tile of the design; may be repeated.")
    ] = None,
    symmetry: Symmetry = "",
    prompt: str = "azulejo tile",
    model: Model = None,
    vae: Vae = None,
    lora: Lora = None,
    seed: int = 0,
    study: Study = None,
) -> None:
    """Fill the losses of a wall or a tile, and write a map of what was copied and what was invented."""
    from azulejo.cli.models import Drawing
    from azulejo.cli.restore import inventor, restore_photo

    restore_photo(
        photo, mask, out, copy or [], symmetry, inventor(prompt, seed, Drawing(model, vae, lora).with_study(study))
    )


@command
def generate(
    prompt: str,
    out: Out,
    symmetry: Annotated[str, typer.Option(help="An exact group, central, diagonal or none.")] = "d4",
    laying: Laying = "",
    samples: Annotated[int, typer.Option(min=1, max=10_000)] = 4,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    model: Model = None,
    vae: Vae = None,
    lora: Lora = None,
    lora_scale: Annotated[float, typer.Option(help="The LoRA's strength.")] = 1,
    size: Annotated[int | None, typer.Option(help="In pixels; the study's or the model's own if not given.")] = None,
    study: Study = None,
    method: Annotated[str | None, typer.Option(help="A method of the study, such as symmetric_unet.")] = None,
) -> None:
    """Draw tiles from a prompt: by a study's method, or else held to their symmetry and seams by `structure`."""
    from azulejo.cli.generate import generate_tiles
    from azulejo.cli.models import Drawing

    drawing = Drawing(model, vae, lora, lora_scale, size=size).with_study(study, method)
    generate_tiles(prompt, out, symmetry, laying, range(seed, seed + samples), drawing)


@command
def wall(
    tile: Path,
    out: Annotated[Path, typer.Option(help="A .png or a .pdf.")],
    rows: Annotated[int, typer.Option(min=1, max=500)] = 4,
    columns: Annotated[int, typer.Option(min=1, max=500)] = 4,
    laying: Laying = "",
    tile_mm: Annotated[float, typer.Option(min=1, max=10_000, help="One tile's width.")] = 140,
    grout_mm: Annotated[float, typer.Option(min=0, max=100, help="The width of a joint.")] = 2,
    grout_colour: str = "#d9d4c7",
    dpi: Annotated[
        int | None, typer.Option(min=1, max=2400, help="By default the tile's own, within 150 to 300.")
    ] = None,
) -> None:
    """Lay a tile as a wall of a physical size, to print."""
    from azulejo.cli.wall import lay_wall

    lay_wall(tile, out, rows, columns, laying, tile_mm, grout_mm, grout_colour, dpi)


@command
def export(results: Path, out: Annotated[Path, typer.Option(help="A .zip.")]) -> None:
    """Pack the report, figures, tables, config and provenance for an examiner."""
    from azulejo.cli.export import export_results

    export_results(results, out)


def main() -> None:
    tune_for_torch()
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
