rule features:
    """Measure and embed the images of one method and reference."""
    input:
        study.inputs("features"),
    output:
        study.manifest("features"),
    log:
        study.log("features"),
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("features"),
        runtime=study.minutes("features"),
        gpu=study.gpus,
    params:
        job=study.job("features"),
    script:
        RUN_JOB


rule tile_features:
    """Measure and embed the real tiles."""
    input:
        study.inputs("tile_features"),
    output:
        study.only_manifest("tile_features"),
    log:
        study.log("tile_features", many=False),
    conda:
        ENV
    threads: study.threads
    resources:
        **study.on_gpu,
        mem_mb=study.memory("tile_features"),
        runtime=study.minutes("tile_features"),
        gpu=study.gpus,
    params:
        job=study.job("tile_features"),
    script:
        RUN_JOB


rule style_space:
    """Fit the style space on the real tiles."""
    input:
        study.inputs("style_space"),
    output:
        study.only_manifest("style_space"),
        study.path("style_space.json"),
    log:
        study.log("style_space", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("style_space"),
        runtime=study.minutes("style_space"),
        gpu=0,
    params:
        job=study.job("style_space"),
    script:
        RUN_JOB


rule distances:
    """Write a row of scores per image."""
    input:
        study.inputs("distances"),
    output:
        study.only_manifest("distances"),
        study.path("metrics.parquet"),
    log:
        study.log("distances", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("distances"),
        runtime=study.minutes("distances"),
        gpu=0,
    params:
        job=study.job("distances"),
    script:
        RUN_JOB


rule aggregate:
    """Compute CSCI, means and comparisons."""
    input:
        study.inputs("aggregate"),
    output:
        study.only_manifest("aggregate"),
        study.path("csci.parquet"),
        report(study.path("csci.csv"), category="Tables"),
        report(study.path("summary.csv"), category="Tables"),
        report(study.path("claims.csv"), category="Tables"),
    log:
        study.log("aggregate", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("aggregate"),
        runtime=study.minutes("aggregate"),
        gpu=0,
    params:
        job=study.job("aggregate"),
    script:
        RUN_JOB
