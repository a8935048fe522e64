"""The rating page and, once there are responses, their analysis. It draws nothing, and has two rules of its own."""

from pydantic import Field

from azulejo.collection.row import Problem
from azulejo.metrics.responses import read_answers, response_files, unread_files
from azulejo.steps import rating_page, ratings
from azulejo.strict import Strict
from azulejo.study.config import Location
from azulejo.study.job import Job, identities
from azulejo.study.plan import Plan


class Settings(Strict):
    choices: int = Field(default=30, ge=1, le=500)
    ratings: int = Field(default=12, ge=0, le=500)
    responses: Location | None = None


def plan(study: Plan, settings: Settings) -> list[Job]:
    questions = rating_page.Questionnaire(choices=settings.choices, ratings=settings.ratings)
    page = Job(rating_page.STEP, settings=questions)
    if not settings.responses:
        return [page]
    folder, hashed = study.sources.locate("user_study.responses", settings.responses), study.sources.inventory.hash
    if unread := [path.relative_to(folder).as_posix() for path in unread_files(folder)]:
        message = f"not read, as answers are JSON, CSV, TSV or xlsx in the folder itself: {', '.join(unread[:10])}"
        study.sources.remarks.append(str(Problem(str(folder), message, fatal=False)))
    beside = {
        (answer.source.parent, name)
        for answer in read_answers(folder)
        for name in (answer.reference, answer.first, answer.second)
        if name
    }
    encoder = study.sources.encoder()
    rating = ratings.Rating(
        labels=study.summarising.labels,
        responses={path.name: hashed(path) for path in response_files(folder)},
        pictures={name: hashed(parent / name) for parent, name in beside if (parent / name).is_file()},
        models=identities(encoder),
    )
    sources, prefixes = {"responses": folder}, ("experiments/user_study/",)
    return [
        page,
        Job(ratings.STEP, settings=rating, sources=sources, models=encoder, prefixes=prefixes, load=len(beside)),
    ]
