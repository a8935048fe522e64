"""Make the blinded rating page."""

from azulejo.files.png import read_png, write_png
from azulejo.files.tables import read_parquet, write_csv
from azulejo.report import rating, sections
from azulejo.steps.reading import real_tiles
from azulejo.steps.work import Done, Work

FOLDER = "experiments/user_study"


def run(work: Work) -> Done:
    metrics, tiles, folder = read_parquet(work.verified("metrics.parquet")), real_tiles(work), work.results / FOLDER
    questions, key = rating.choose_questions(metrics, tiles, work.settings["choices"], work.settings["ratings"])
    pictures = {name: read_png(work.results / image) for name, image in zip(key["picture"], key["image"], strict=True)}
    # Answers name these pictures, so they outlive the images that the study may replace.
    for name, picture in pictures.items():
        if not (folder / f"stimuli/{name}.png").exists():
            write_png(folder / f"stimuli/{name}.png", picture)
    credits = tiles[tiles["picture"].isin(pictures) | tiles.index.isin(key["reference"])]
    files = [rating.write_page(folder / "rate.html", questions, pictures, credits), write_csv(folder / "key.csv", key)]
    return files, sections.rating_page(questions)
