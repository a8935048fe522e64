"""The experiments beyond the main study. Each is a named target with a section in the report."""

from collections import defaultdict
from collections.abc import Callable

from azulejo.collection.row import HELD_OUT
from azulejo.errors import InputError
from azulejo.files.paths import slug
from azulejo.metrics.responses import read_answers, response_files
from azulejo.study.config import Lora, Method
from azulejo.study.images import ImageSet
from azulejo.study.job import Job
from azulejo.study.plan import TASKS, Plan
from azulejo.study.sources import using
from azulejo.study.tiles import one_per_design


def noise(plan: Plan) -> Job:
    config = plan.config
    if not config.sampling.steps_at(lowest := min(config.noise.strengths)):
        raise InputError(
            f"config: noise.strengths: {lowest} runs none of {config.sampling.steps} steps; raise it or sampling.steps"
        )
    variants = [(strength, prompt) for strength in config.noise.strengths for prompt in config.img2img.prompts[:1]]
    return _job(plan, "noise", plan.images.sets(config.methods, plan.tiles.references, "img2img", variants))


def protocol(plan: Plan) -> Job:
    config = plan.config
    prompts = dict.fromkeys([*config.text2img.prompts, *config.protocol.prompts])
    job = _job(
        plan,
        "protocol",
        plan.images.sets(config.methods, plan.tiles.references, "text2img", [(None, prompt) for prompt in prompts]),
    )
    sheet = (
        plan.sources.locate("protocol.corrections", config.protocol.corrections)
        if config.protocol.corrections
        else None
    )
    job.settings |= {
        "prompts": list(prompts),
        "rules": config.protocol.rules.model_dump(),
        "corrections": sheet and plan.sources.inventory.hash(sheet),
    }
    job.context["corrections"] = sheet and str(sheet)
    return job


def motifs(plan: Plan) -> Job:
    settings, domain = plan.config.motifs, _main_domain(plan)
    narrow, wide = (
        Lora(domain=domain, motifs=motifs) for motifs in (settings.narrow, settings.narrow + settings.added)
    )
    if plan.adapters.rows_for(narrow) == plan.adapters.rows_for(wide):
        raise InputError(
            f"no training tile of domain '{domain}' has a motif in motifs.added {list(settings.added)}; label some in"
            " the sheet"
        )
    methods = {
        "base": _plain(plan),
        "narrow": _with_lora(plan, "motifs.narrow", narrow),
        "wide": _with_lora(plan, "motifs.wide", wide),
    }
    by_motif = defaultdict(list)
    for row in one_per_design([row for row in plan.tiles.rows if row.role in HELD_OUT and row.domain == domain]):
        by_motif[row.motif].append(row)
    references = [row for rows in by_motif.values() for row in rows[: settings.designs_per_motif]]
    sets = [
        one
        for task in TASKS
        for one in plan.images.sets(dict(methods.values()), references, task, plan.config.variants(task)[:1])
    ]
    job = _job(plan, "motifs", sets)
    job.settings |= {"names": {name: label for label, (name, _) in methods.items()}, **settings.model_dump(mode="json")}
    return job


def domains(plan: Plan) -> Job:
    """Every LoRA gets the same prompts and seeds, so that what differs is its doing."""
    trained = sorted({row.domain for row in plan.tiles.trainable})
    methods = {"": _plain(plan)} | {
        domain: _with_lora(plan, f"domain.{slug(domain)}", Lora(domain=domain)) for domain in trained
    }
    sets = plan.images.sets(
        dict(methods.values()), plan.tiles.references[:1], "text2img", plan.config.variants("text2img")[:1]
    )
    job = _job(plan, "domains", sets)
    job.settings["domains"] = {name: domain for domain, (name, _) in methods.items()}
    return job


def user_study(plan: Plan) -> Job:
    """The rating page and, once there are responses, their analysis."""
    settings = plan.config.user_study
    needs = {**plan.real, "metrics": [plan.distances]}
    page = Job("rating_page", "study", {"choices": settings.choices, "ratings": settings.ratings}, needs)
    if not settings.responses:
        return page
    folder, hashed = plan.sources.locate("user_study.responses", settings.responses), plan.sources.inventory.hash
    beside = {
        (answer.source.parent, name)
        for answer in read_answers(folder)
        for name in (answer.reference, answer.first, answer.second)
        if name
    }
    pictures = {name: hashed(parent / name) for parent, name in beside if (parent / name).is_file()}
    content = {
        "labels": plan.labels,
        "responses": {path.name: hashed(path) for path in response_files(folder)},
        "pictures": pictures,
    }
    job = Job("ratings", "study", content, {**needs, "page": [page]}, {"responses": str(folder)}, len(beside))
    return using(job, plan.sources.encoder())


EXPERIMENTS: dict[str, Callable[[Plan], Job]] = {
    plan.__name__: plan for plan in (noise, protocol, motifs, domains, user_study)
}


def _job(plan: Plan, name: str, sets: list[ImageSet]) -> Job:
    if not sets:
        raise InputError("it has no images to make; keep a method, a prompt and a held-out tile for its task")
    return plan.scoring(
        f"{name}_results", {"folders": [one.folder for one in sets]}, plan.images.for_experiment(name, sets)
    )


def _main_domain(plan: Plan) -> str:
    return next((lora.domain for lora in plan.config.loras.values()), Lora().domain)


def _plain(plan: Plan) -> tuple[str, Method]:
    return _reuse(plan, "plain.backbone", Method())


def _with_lora(plan: Plan, name: str, lora: Lora) -> tuple[str, Method]:
    """A method with just this LoRA: the study's own, where that trains on the same tiles."""
    for known, other in plan.config.loras.items():
        if not (other.file or other.trigger) and plan.adapters.rows_for(other) == plan.adapters.rows_for(lora):
            return _reuse(plan, name, Method(lora=known))
    plan.adapters.runs(name, lora)
    return name, Method(lora=name)


def _reuse(plan: Plan, name: str, method: Method) -> tuple[str, Method]:
    return next(((known, method) for known, other in plan.config.methods.items() if other == method), (name, method))
