rule ingest:
    """Write the checked sheet as Parquet."""
    input:
        study.inputs("ingest"),
    output:
        study.only_manifest("ingest"),
        study.path("annotations.parquet"),
    log:
        study.log("ingest", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("ingest"),
        runtime=study.minutes("ingest"),
        gpu=0,
    params:
        job=study.job("ingest"),
    script:
        RUN_JOB


rule align_reference:
    """Rectify one reference and settle its group."""
    input:
        study.inputs("align_reference"),
    output:
        study.manifest("align_reference"),
    log:
        study.log("align_reference"),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("align_reference"),
        runtime=study.minutes("align_reference"),
        gpu=0,
    params:
        job=study.job("align_reference"),
    script:
        RUN_JOB


rule align_tiles:
    """Rectify one shard of the other tiles."""
    input:
        study.inputs("align_tiles"),
    output:
        study.manifest("align_tiles"),
    log:
        study.log("align_tiles"),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("align_tiles"),
        runtime=study.minutes("align_tiles"),
        gpu=0,
    params:
        job=study.job("align_tiles"),
    script:
        RUN_JOB


rule collect:
    """Join the sheet with what alignment found."""
    input:
        study.inputs("collect"),
    output:
        study.only_manifest("collect"),
        study.path("tiles.parquet"),
    log:
        study.log("collect", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("collect"),
        runtime=study.minutes("collect"),
        gpu=0,
    params:
        job=study.job("collect"),
    script:
        RUN_JOB


rule leak_check:
    """Fail if a training tile looks like a held-out one."""
    input:
        study.inputs("leak_check"),
    output:
        study.only_manifest("leak_check"),
    log:
        study.log("leak_check", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("leak_check"),
        runtime=study.minutes("leak_check"),
        gpu=0,
    params:
        job=study.job("leak_check"),
    script:
        RUN_JOB
