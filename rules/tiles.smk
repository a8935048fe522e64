from azulejo.steps import align, collect, ingest, leak_check

jobs = study.jobs_of(ingest.STEP)


rule ingest:
    """Write the checked sheet as Parquet."""
    input:
        job=jobs.file,
    output:
        annotations=RESULTS / "annotations.parquet",
        manifest=RESULTS / "jobs/ingest/sheet.json",
    log:
        RESULTS / "logs/ingest.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/ingest.py"


jobs = study.jobs_of(align.REFERENCE)


rule align_reference:
    """Cut one reference out of its photo, into tiles/, and settle its group."""
    input:
        job=jobs.file,
        finder=jobs.model("finder"),
    output:
        manifest=RESULTS / "jobs/align_reference/{reference}.json",
    log:
        RESULTS / "logs/align_reference/{reference}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/align.py"


jobs = study.jobs_of(align.TILES)


rule align_tiles:
    """Cut one shard of the other tiles out of their photos, into tiles/."""
    input:
        job=jobs.file,
        finder=jobs.model("finder"),
    output:
        manifest=RESULTS / "jobs/align_tiles/{shard}.json",
    log:
        RESULTS / "logs/align_tiles/{shard}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/align.py"


jobs = study.jobs_of(collect.STEP)


rule collect:
    """Join the sheet with what alignment found."""
    input:
        job=jobs.file,
        annotations=RESULTS / "annotations.parquet",
        tiles=jobs.manifests("tiles"),
    output:
        collection=RESULTS / "tiles.parquet",
        manifest=RESULTS / "jobs/collect/tiles.json",
    log:
        RESULTS / "logs/collect.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/collect.py"


jobs = study.jobs_of(leak_check.STEP)


rule leak_check:
    """End the run if a held-out tile looks like a training tile."""
    input:
        job=jobs.file,
        tiles=jobs.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/leak_check/tiles.json",
    log:
        RESULTS / "logs/leak_check.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/leak_check.py"


rule after_leak_check:
    """Hold back a stale job that trains or draws until the leak check has passed. A new check reruns no other."""
    input:
        study.if_stale(RESULTS / "jobs/leak_check/tiles.json"),
    output:
        update(study.job_folder / "{job,(train_lora|train_network|generate|restore)/.+json}"),
    log:
        study.job_folder / "logs/{job}.log",
    localrule: True
    conda:
        ENV
    shell:
        "touch {output:q} 2>{log:q}"
