"""The job behind `snakemake smoke`."""

from itertools import islice

from azulejo.diffusion.settings import LARGEST_BATCH
from azulejo.files import paths
from azulejo.files.weights import NETWORK
from azulejo.steps.samples import WeightsInUse
from azulejo.steps.try_models import STEP, Smoke, TriedMethod, TriedNetwork, TriedReference
from azulejo.study.config import TASKS, Network
from azulejo.study.job import Job, Model, identities
from azulejo.study.plan import Plan
from azulejo.study.tiles import caption_of

_REFERENCES, _TRAINING_TILES = 4, 16


def smoke_job(plan: Plan) -> Job:
    config, references = plan.config, plan.tiles.references[:_REFERENCES]
    strengths = {task: variants[0][0] for task in TASKS if (variants := config.variants(task))}
    methods = [
        TriedMethod(name=name, task=task, guides=method.guides(task), lora=method.lora, scale=method.lora_scale)
        for name, method in config.methods.items()
        for task in method.tasks
        if task in strengths and not (method.folder or method.network)
    ]
    adapters = {method.lora: plan.adapters.runs(method.lora)[0] for method in methods if method.lora}
    examples = {
        name: dict(islice(adapter.training.settings.examples.items(), _TRAINING_TILES))
        for name, adapter in adapters.items()
        if adapter.training
    }
    hints = {entry.hint for method in methods for entry in method.guides.control}
    models = plan.sources.backbone() | {hint: plan.sources.controlnet(hint) for hint in sorted(hints)}
    marked = min(config.samples, config.seeds_per_job) * len(plan.tiles.references)
    networks = {
        method.network: plan.sources.network(method.network)[NETWORK.model_role]
        for method in config.methods.values()
        if method.network
    }
    settings = Smoke(
        methods=methods,
        references={row.id: TriedReference(caption=caption_of(row), laying=row.laying) for row in references},
        strengths=strengths,
        loras={name: WeightsInUse(**adapter.in_use()) for name, adapter in adapters.items()},
        examples=examples,
        training={name: config.loras[name].training or config.training for name in examples},
        networks={name: _tried(config.networks[name], model) for name, model in networks.items()},
        sampling=config.sampling,
        largest_batch=min(LARGEST_BATCH, marked + config.pool.samples * len(plan.images.joining)),
        models=identities(models),
        machines=config.model_dump(mode="json", include={"compute", "cluster"}),
        **config.compute.model_dump(include={"seconds_per_step", "model_memory_mb", "encoder_memory_mb"}),
    )
    used = {*settings.references, *(name for chosen in examples.values() for name in chosen)}
    needs = {"tiles": plan.tiles.jobs_of([row for row in plan.tiles.rows if row.id in used])}
    images = 6 * len(methods) + settings.largest_batch
    return Job(
        STEP,
        "models",
        settings,
        needs,
        {
            "pinned": {name: adapter.file for name, adapter in adapters.items() if not adapter.training},
            "networks": {name: model.path for name, model in networks.items() if model.path},
        },
        models,
        files=[paths.SMOKE_FINDINGS, paths.SMOKE_SHEET],
        load=images * config.sampling.cost_at(None) + 40 * len(examples) * config.training.tiles_per_step,
    )


def _tried(network: Network, pretrained: Model) -> TriedNetwork:
    return TriedNetwork(training=network.training, sampling=network.sampling.as_sampling(), model=pretrained.identity)
