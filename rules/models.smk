from azulejo.steps import fetch, pretrain, train_lora, train_network, try_models, validate_lora

jobs = study.jobs_of(fetch.STEP)


rule fetch:
    """Download a model. It goes first, and no other job uses the network."""
    input:
        job=jobs.file,
    output:
        manifest=RESULTS / "jobs/fetch/{model}.json",
    log:
        RESULTS / "logs/fetch/{model}.log",
    priority: 100
    retries: 2
    localrule: True
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/fetch.py"


jobs = study.jobs_of(train_lora.STEP)


rule train_lora:
    """Train one LoRA, or take a checkpoint from its whole training."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        tiles=jobs.manifests("tiles"),
        whole=jobs.manifests("whole"),
    output:
        adapter=RESULTS / "lora/{lora}/adapter.safetensors",
        kohya=RESULTS / "lora/{lora}/adapter.kohya.safetensors",
        losses=RESULTS / "lora/{lora}/loss.json",
        manifest=RESULTS / "jobs/train_lora/{lora}.json",
    log:
        RESULTS / "logs/train_lora/{lora}.log",
    priority: 10
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/train_lora.py"


jobs = study.jobs_of(train_network.STEP)


rule train_network:
    """Fine-tune one symmetric UNet from its pretrained folder, or take a checkpoint from its whole training."""
    input:
        job=jobs.file,
        tiles=jobs.manifests("tiles"),
        whole=jobs.manifests("whole"),
    output:
        network=RESULTS / "networks/{network}/network.safetensors",
        losses=RESULTS / "networks/{network}/loss.json",
        manifest=RESULTS / "jobs/train_network/{network}.json",
    log:
        RESULTS / "logs/train_network/{network}.log",
    priority: 11
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/train_network.py"


jobs = study.jobs_of(validate_lora.STEP)


rule validate_lora:
    """Draw with each checkpoint of a LoRA or a network, and measure its loss on the validation designs."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        training=jobs.manifests("training"),
        tiles=jobs.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/validate_lora/{lora}.json",
    log:
        RESULTS / "logs/validate_lora/{lora}.log",
    priority: 1
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/validate_lora.py"


jobs = study.jobs_of(try_models.STEP)


rule try_models:
    """Train and draw briefly with every model and method, and fail on a result that is plainly wrong."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        controlnets=jobs.model("tile", "canny", "lineart"),
        tiles=jobs.manifests("tiles"),
        embedding=RESULTS / "jobs/tile_features/tiles.json",
    output:
        manifest=RESULTS / "jobs/try_models/models.json",
    log:
        RESULTS / "logs/try_models.log",
    # A retry with more memory would hide what it is there to show.
    retries: 0
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/try_models.py"


rule smoke:
    """A few minutes' check before a long run."""
    input:
        RESULTS / "smoke/findings.txt",
    log:
        RESULTS / "logs/smoke.log",
    localrule: True
    conda:
        ENV
    shell:
        "tee {log:q} <{input:q}"


jobs = study.jobs_of(pretrain.STEP)


rule pretrain:
    """Build one part of the pocket model."""
    input:
        job=jobs.file,
        vae=jobs.model("vae"),
        parts=jobs.manifests("parts"),
    output:
        manifest=RESULTS / "jobs/pretrain/{part}.json",
    log:
        RESULTS / "logs/pretrain/{part}.log",
    conda:
        ENV
    threads: 2
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/pretrain.py"


rule pocket:
    """Rebuild the pocket model from the painter."""
    input:
        RESULTS / "jobs/pretrain/controlnet.json",


rule pretrain_symmetric_unet:
    """Rebuild the pretrained symmetric UNet from the painter."""
    input:
        RESULTS / "jobs/pretrain/symmetric.json",
