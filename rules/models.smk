rule fetch:
    """Download a model. No other job uses the network."""
    input:
        study.inputs("fetch"),
    output:
        study.manifest("fetch"),
    log:
        study.log("fetch"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("fetch"),
        runtime=study.minutes("fetch"),
        gpu=0,
    params:
        job=study.job("fetch"),
    script:
        RUN_JOB


rule train_lora:
    """Train one LoRA."""
    input:
        study.inputs("train_lora"),
    output:
        study.manifest("train_lora"),
    log:
        study.log("train_lora"),
    priority: 10
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("train_lora"),
        runtime=study.minutes("train_lora"),
        gpu=study.gpus,
    params:
        job=study.job("train_lora"),
    script:
        RUN_JOB


rule try_models:
    """Try every model and method for a few steps."""
    input:
        study.inputs("try_models"),
    output:
        study.only_manifest("try_models"),
    log:
        study.log("try_models", many=False),
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("try_models"),
        runtime=study.minutes("try_models"),
        gpu=study.gpus,
    params:
        job=study.job("try_models"),
    script:
        RUN_JOB


rule pretrain:
    """Build one part of the pocket model."""
    input:
        study.inputs("pretrain"),
    output:
        study.manifest("pretrain"),
    log:
        study.log("pretrain"),
    conda:
        ENV
    threads: 2
    resources:
        **study.on_cpu,
        mem_mb=study.memory("pretrain"),
        runtime=study.minutes("pretrain"),
        gpu=0,
    params:
        job=study.job("pretrain"),
    script:
        RUN_JOB


rule smoke:
    """A few minutes' check before a long run."""
    input:
        study.target("smoke"),


rule pocket:
    """Rebuild the pocket model from the painter."""
    input:
        study.target("pocket"),
