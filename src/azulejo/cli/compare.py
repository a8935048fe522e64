"""`azulejo compare`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from azulejo.cli import options
from azulejo.cli.encoding import embed, encoder_name
from azulejo.comparison import page, rescoring
from azulejo.comparison.changes import changes
from azulejo.comparison.pairing import pair
from azulejo.comparison.run import Run
from azulejo.comparison.verdicts import compared
from azulejo.errors import InputError
from azulejo.files.atomic import link, read_json, write_json
from azulejo.files.tables import write_both
from azulejo.metrics.space import Space, load_space
from azulejo.study.guards import keep_outside

# Lists the files of a comparison, which the next one in that folder replaces.
_RECORD = "comparison.json"


def compare_runs(a: Path, b: Path, out: Path, space_file: Path | None, encoder: str | None) -> None:
    runs = {"A": Run(a), "B": Run(b)}
    for run in runs.values():
        keep_outside(out, run.folder)
    earlier = read_json(out / _RECORD)["files"] if (out / _RECORD).exists() else []
    options.refuse_to_overwrite([out / "index.html"], bool(earlier))
    space, pairing = load_space(space_file) if space_file else _own_space(runs), pair(*runs.values())
    embedding = partial(embed, encoder=encoder_name(encoder, space), space=space)
    tables = compared(runs, *rescoring.features(runs, pairing, space, embedding), space)
    text = {"changes": changes(*runs.values()), "left_out": pairing.left_out, "limits": list(_limits(runs))}
    footer = f"Encoder {space.encoder} · style space {space.id} · {space.size} px"
    with tempfile.TemporaryDirectory() as scratch:
        made = page.write_page(Path(scratch), runs, pairing, tables, footer, **text)
        made += [
            file for name, own in tables.items() for file in write_both(Path(scratch, name), own.assign(space=space.id))
        ]
        names = sorted(file.relative_to(scratch).as_posix() for file in made)
        options.refuse_to_overwrite([out / name for name in names if name not in earlier], False)
        write_json(out / _RECORD, {"A": str(a), "B": str(b), **text, "files": names})
        for name in set(earlier) - set(names):
            (out / name).unlink(missing_ok=True)
        for name in names:
            link(Path(scratch, name), out / name)
    print(f"A is {a}, and B is {b}.")
    shown = {
        "What differs": text["changes"],
        "Left out": text["left_out"],
        "From A to B": page.findings(tables["differences"]),
    }
    for title, lines in shown.items():
        print(*([f"{title}:", *lines] if lines else []), sep="\n  ", end="\n" * bool(lines))
    print(f"Page: {(out / 'index.html').resolve()}")


def _own_space(runs: dict[str, Run]) -> Space:
    """B's, unless A's pictures are smaller: enlarging would blur them."""
    spaces = sorted((runs[side].space for side in "BA"), key=lambda space: (not space.usable, space.size))
    if not spaces[0].usable:
        raise InputError("neither run has enough designs for a style space; give one as --space")
    return spaces[0]


def _limits(runs: dict[str, Run]) -> Iterator[str]:
    if min(run.config["training_runs"] for run in runs.values()) == 1:
        yield "Each LoRA was trained once, so a difference may be the luck of one training; training_runs tests that."
    for side, run in runs.items():
        for name in (name for name, lora in run.config["loras"].items() if lora["file"]):
            yield f"In {side}, the LoRA '{name}' is a given file. What it saw is left out only as far as the file says."
        for caveats in filter(None, set(run.images.get("caveats", ()))):
            yield f"{side}: {caveats}."
