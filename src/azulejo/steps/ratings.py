"""Analyse raters' answers, and fit the style space to them."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from azulejo.errors import InputError
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture
from azulejo.metrics.outside import at_common_size
from azulejo.metrics.responses import read_answers
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.features import embed_all
from azulejo.steps.reading import RealTiles, write_tables
from azulejo.strict import Strict


class Rating(Strict):
    labels: dict[str, str]
    # Hashes of the response files, and of the pictures beside them.
    responses: dict[str, str]
    pictures: dict[str, str]
    models: dict[str, str]


def run(settings: Rating, work: Workspace, responses: Path, real: RealTiles, space: Path, page: Path) -> Done:
    from azulejo.metrics import calibration
    from azulejo.metrics.requests import Request, measure_all
    from azulejo.report import experiment_figures, sections
    from azulejo.report.style import Look

    tiles, current, folder = real.read(), load_space(space), page.parent
    answers = pd.DataFrame([asdict(answer) for answer in read_answers(responses)])
    if answers.empty or answers["simulated"].nunique() > 1:
        raise InputError(f"{responses} has no answers, or mixes simulated raters with real ones; keep one kind")
    simulated = bool(answers["simulated"].any())
    missed = answers["check"] & (answers["value"] != (answers["first"] == answers["reference"]))
    inattentive = set(answers.loc[missed, "rater"])
    kept = answers[~answers["check"] & ~answers["rater"].isin(inattentive)].reset_index(drop=True)
    if len(kept) < calibration.MIN_ANSWERS or not current.usable:
        raise InputError(
            f"{len(kept)} answers passed the attention checks; the fit needs {calibration.MIN_ANSWERS}, and a style"
            " space of five designs"
        )
    paths = _rated_pictures(kept, tiles, folder / "stimuli", work.results)
    names, encoder = sorted(paths), work.model_paths["encoder"]

    def read(name: str) -> Picture:
        return at_common_size(read_photo(paths[name]), current.size, name)

    parts = measure_all(list(map(Request, names)), read), embed_all(names, read, encoder, work.machine, work.effort)
    features = pd.concat([pd.DataFrame(rows, names) for rows in parts], axis=1)
    trials = calibration.trials_of(kept, features, tiles, current)
    fitted = calibration.calibrate(trials, tiles, current, simulated)
    between = calibration.agreement_between_raters(kept).assign(simulated=simulated)
    with_distances = calibration.agreement_with_distances(trials, current).assign(simulated=simulated)
    look = Look.of([], settings.labels, current.id)
    files = write_tables(folder, settings.labels, current, raters=between, agreement=with_distances)
    files += look.save(experiment_figures.agreement_bars(with_distances, simulated), folder / "agreement")
    files.append(fitted.save(folder / "fitted_space.json"))
    return Done(files, sections.ratings(between, with_distances, asdict(fitted), len(inattentive), simulated))


STEP = Step("ratings", run, Rating, takes_gpu=True, model_memory="encoder_memory_mb", seconds_per_unit=0.3)


def _rated_pictures(answers: pd.DataFrame, tiles: pd.DataFrame, stimuli: Path, results: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for source, *names in answers[["source", "reference", "first", "second"]].itertuples(index=False):
        for name in set(names) - paths.keys() - {""}:
            places = [stimuli / f"{name}.png", source.parent / name]
            places += [results / tiles["image"][name]] if name in tiles.index else []
            if not (found := [place for place in places if place.is_file()]):
                raise InputError(
                    f"{source}: '{name}' is no picture of the rating page, no tile id, and no file beside the sheet;"
                    " correct it"
                )
            paths[name] = found[0]
    return paths
