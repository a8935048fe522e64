"""Analyse raters' answers, and fit the style space to them."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from azulejo.errors import InputError
from azulejo.files.photos import read_photo
from azulejo.metrics import calibration
from azulejo.metrics.outside import at_common_size
from azulejo.metrics.responses import read_answers
from azulejo.report import experiment_figures, sections
from azulejo.report.style import Look
from azulejo.steps.measuring import measure_all
from azulejo.steps.rating_page import FOLDER
from azulejo.steps.reading import real_tiles, style_space, write_tables
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, space, folder = real_tiles(work), style_space(work), work.results / FOLDER
    answers = pd.DataFrame([asdict(answer) for answer in read_answers(Path(work.context["responses"]))])
    if answers.empty or answers["simulated"].nunique() > 1:
        raise InputError(
            f"{work.context['responses']} has no answers, or mixes simulated raters with real ones; keep one kind"
        )
    simulated = bool(answers["simulated"].any())
    missed = answers["check"] & ((answers["value"] == 1) != (answers["first"] == answers["reference"]))
    inattentive = set(answers.loc[missed, "rater"])
    kept = answers[~answers["check"] & ~answers["rater"].isin(inattentive)].reset_index(drop=True)
    if len(kept) < calibration.MIN_ANSWERS or not space.usable:
        raise InputError(
            f"{len(kept)} answers passed the attention checks; the fit needs {calibration.MIN_ANSWERS}, and a style"
            " space of five designs"
        )
    trials = calibration.trials_of(kept, _features(work, kept, tiles, space.size), tiles, space)
    fitted = calibration.calibrate(trials, tiles, space, simulated)
    between = calibration.agreement_between_raters(kept).assign(simulated=simulated)
    with_distances = calibration.agreement_with_distances(trials, space).assign(simulated=simulated)
    look = Look.of(work.settings, space.id)
    files = write_tables(work, folder, space, raters=between, agreement=with_distances)
    files += look.save(experiment_figures.agreement_bars(with_distances, simulated), folder / "agreement")
    files.append(fitted.save(folder / "fitted_space.json"))
    return files, sections.ratings(between, with_distances, asdict(fitted), len(inattentive), simulated)


def _features(work: Work, answers: pd.DataFrame, tiles: pd.DataFrame, size: int) -> pd.DataFrame:
    paths: dict[str, Path] = {}
    for source, *names in answers[["source", "reference", "first", "second"]].itertuples(index=False):
        for name in set(names) - paths.keys() - {""}:
            places = [work.results / FOLDER / f"stimuli/{name}.png", source.parent / name]
            places += [work.results / tiles["image"][name]] if name in tiles.index else []
            if not (found := [place for place in places if place.is_file()]):
                raise InputError(
                    f"{source}: '{name}' is no picture of the rating page, no tile id, and no file beside the sheet;"
                    " correct it"
                )
            paths[name] = found[0]
    requests = [
        {"image": name, "group": "none", "laying": "none", "reconstructs": None, "any_axis": False}
        for name in sorted(paths)
    ]
    return pd.DataFrame(
        measure_all(work, requests, lambda name: at_common_size(read_photo(paths[name]), size, name)), sorted(paths)
    )
