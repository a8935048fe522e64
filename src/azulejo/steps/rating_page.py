"""Make the blinded rating page."""

from pathlib import Path

from azulejo.files.png import read_png, write_png
from azulejo.files.tables import read_parquet, write_csv
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import RealTiles
from azulejo.strict import Strict


class Questionnaire(Strict):
    choices: int
    ratings: int


def run(settings: Questionnaire, work: Workspace, real: RealTiles, metrics: Path, page: Path, key_sheet: Path) -> Done:
    from azulejo.metrics.summary import marked
    from azulejo.report import rating, sections

    tiles, folder = real.read(), page.parent
    questions, key = rating.choose_questions(marked(read_parquet(metrics)), tiles, settings.choices, settings.ratings)
    pictures = {name: read_png(work.results / image) for name, image in zip(key["picture"], key["image"], strict=True)}
    # Answers name these pictures, so they outlive the images that the study may replace.
    for name, picture in pictures.items():
        if not (folder / f"stimuli/{name}.png").exists():
            write_png(folder / f"stimuli/{name}.png", picture)
    credits = tiles[tiles["picture"].isin(pictures) | tiles.index.isin(key["reference"])]
    files = [rating.write_page(page, questions, pictures, credits), write_csv(key_sheet, key)]
    return Done(files, sections.rating_page(questions))


STEP = Step("rating_page", run, Questionnaire)
