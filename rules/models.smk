downloads = study.jobs_of("fetch")


rule fetch:
    """Download a model. It goes first, and no other job uses the network."""
    input:
        downloads.due,
    output:
        manifest=RESULTS / "jobs/fetch/{model}.json",
    log:
        RESULTS / "logs/fetch/{model}.log",
    wildcard_constraints:
        model=".+",
    priority: 100
    retries: 2
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=downloads.memory,
        runtime=downloads.minutes,
    params:
        settings=downloads.settings,
        ticket=downloads.ticket,
    script:
        "../workflow/scripts/fetch.py"


training = study.jobs_of("train_lora")


rule train_lora:
    """Train one LoRA, or take a checkpoint from its whole training."""
    input:
        training.due,
        unpack(training.models),
        tiles=training.manifests("tiles"),
        whole=training.manifests("whole"),
    output:
        adapter=RESULTS / "lora/{lora}/adapter.safetensors",
        kohya=RESULTS / "lora/{lora}/adapter.kohya.safetensors",
        losses=RESULTS / "lora/{lora}/loss.json",
        manifest=RESULTS / "jobs/train_lora/{lora}.json",
    log:
        RESULTS / "logs/train_lora/{lora}.log",
    wildcard_constraints:
        lora=".+",
    priority: 10
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=training.memory,
        runtime=training.minutes,
    params:
        settings=training.settings,
        ticket=training.ticket,
    script:
        "../workflow/scripts/train_lora.py"


fine_tuning = study.jobs_of("train_network")


rule train_network:
    """Fine-tune one symmetric UNet, or take a checkpoint from its whole training."""
    input:
        fine_tuning.due,
        unpack(fine_tuning.models),
        tiles=fine_tuning.manifests("tiles"),
        whole=fine_tuning.manifests("whole"),
    output:
        network=RESULTS / "networks/{network}/network.safetensors",
        losses=RESULTS / "networks/{network}/loss.json",
        manifest=RESULTS / "jobs/train_network/{network}.json",
    log:
        RESULTS / "logs/train_network/{network}.log",
    wildcard_constraints:
        network=".+",
    priority: 11
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=fine_tuning.memory,
        runtime=fine_tuning.minutes,
    params:
        settings=fine_tuning.settings,
        ticket=fine_tuning.ticket,
    script:
        "../workflow/scripts/train_network.py"


validating = study.jobs_of("validate_lora")


rule validate_lora:
    """Draw with each checkpoint of a LoRA or a network, and measure its loss on the validation designs."""
    input:
        validating.due,
        unpack(validating.models),
        training=validating.manifests("training"),
        tiles=validating.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/validate_lora/{lora}.json",
    log:
        RESULTS / "logs/validate_lora/{lora}.log",
    priority: 1
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=validating.memory,
        runtime=validating.minutes,
    params:
        settings=validating.settings,
        ticket=validating.ticket,
    script:
        "../workflow/scripts/validate_lora.py"


trial = study.jobs_of("try_models")


rule try_models:
    """Train and draw briefly with every model and method, and fail on a result that is plainly wrong."""
    input:
        trial.due,
        unpack(trial.models),
        tiles=trial.manifests("tiles"),
        embedding=RESULTS / "jobs/tile_features/tiles.json",
        pinned=trial.sources("pinned"),
    output:
        manifest=RESULTS / "jobs/try_models/models.json",
    log:
        RESULTS / "logs/try_models.log",
    # A retry with more memory would hide what it is there to show.
    retries: 0
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=trial.memory,
        runtime=trial.minutes,
    params:
        settings=trial.settings,
        ticket=trial.ticket,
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


pretraining = study.jobs_of("pretrain")


rule pretrain:
    """Build one part of the pocket model."""
    input:
        pretraining.due,
        unpack(pretraining.models),
        parts=pretraining.manifests("parts"),
    output:
        manifest=RESULTS / "jobs/pretrain/{part}.json",
    log:
        RESULTS / "logs/pretrain/{part}.log",
    wildcard_constraints:
        part=".+",
    conda:
        ENV
    threads: 2
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=pretraining.memory,
        runtime=pretraining.minutes,
    params:
        settings=pretraining.settings,
        ticket=pretraining.ticket,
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
