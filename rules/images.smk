rule generate:
    """Generate one block of seeds."""
    input:
        study.inputs("generate"),
    output:
        study.manifest("generate"),
    log:
        study.log("generate"),
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("generate"),
        runtime=study.minutes("generate"),
        gpu=study.gpus,
    params:
        job=study.job("generate"),
    script:
        RUN_JOB


rule controls:
    """Make one reference's control images."""
    input:
        study.inputs("controls"),
    output:
        study.manifest("controls"),
    log:
        study.log("controls"),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("controls"),
        runtime=study.minutes("controls"),
        gpu=0,
    params:
        job=study.job("controls"),
    script:
        RUN_JOB


rule import_images:
    """Bring in images that were made elsewhere."""
    input:
        study.inputs("import_images"),
    output:
        study.manifest("import_images"),
    log:
        study.log("import_images"),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("import_images"),
        runtime=study.minutes("import_images"),
        gpu=0,
    params:
        job=study.job("import_images"),
    script:
        RUN_JOB


rule restore:
    """Fill the losses of one reference."""
    input:
        study.inputs("restore"),
    output:
        study.manifest("restore"),
    log:
        study.log("restore"),
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("restore"),
        runtime=study.minutes("restore"),
        gpu=study.gpus,
    params:
        job=study.job("restore"),
    script:
        RUN_JOB
