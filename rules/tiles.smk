ingesting = study.jobs_of("ingest")


rule ingest:
    """Write the checked sheet as Parquet."""
    input:
        ingesting.due,
        sheet=ingesting.sources("sheet"),
    output:
        annotations=RESULTS / "annotations.parquet",
        manifest=RESULTS / "jobs/ingest/sheet.json",
    log:
        RESULTS / "logs/ingest.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=ingesting.memory,
        runtime=ingesting.minutes,
    params:
        settings=ingesting.settings,
        ticket=ingesting.ticket,
    script:
        "../workflow/scripts/ingest.py"


references = study.jobs_of("align_reference")


rule align_reference:
    """Rectify one reference and settle its group."""
    input:
        references.due,
        unpack(references.models),
        photos=references.sources("photos"),
    output:
        manifest=RESULTS / "jobs/align_reference/{reference}.json",
    log:
        RESULTS / "logs/align_reference/{reference}.log",
    wildcard_constraints:
        reference=".+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=references.memory,
        runtime=references.minutes,
    params:
        settings=references.settings,
        ticket=references.ticket,
    script:
        "../workflow/scripts/align.py"


shards = study.jobs_of("align_tiles")


rule align_tiles:
    """Rectify one shard of the other tiles."""
    input:
        shards.due,
        unpack(shards.models),
        photos=shards.sources("photos"),
    output:
        manifest=RESULTS / "jobs/align_tiles/{shard}.json",
    log:
        RESULTS / "logs/align_tiles/{shard}.log",
    wildcard_constraints:
        shard=".+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=shards.memory,
        runtime=shards.minutes,
    params:
        settings=shards.settings,
        ticket=shards.ticket,
    script:
        "../workflow/scripts/align.py"


collecting = study.jobs_of("collect")


rule collect:
    """Join the sheet with what alignment found."""
    input:
        collecting.due,
        annotations=RESULTS / "annotations.parquet",
        tiles=collecting.manifests("tiles"),
    output:
        collection=RESULTS / "tiles.parquet",
        manifest=RESULTS / "jobs/collect/tiles.json",
    log:
        RESULTS / "logs/collect.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=collecting.memory,
        runtime=collecting.minutes,
    params:
        settings=collecting.settings,
        ticket=collecting.ticket,
    script:
        "../workflow/scripts/collect.py"


leak_checking = study.jobs_of("leak_check")


rule leak_check:
    """Fail if a training tile looks like a held-out one."""
    input:
        leak_checking.due,
        tiles=leak_checking.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/leak_check/tiles.json",
    log:
        RESULTS / "logs/leak_check.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=leak_checking.memory,
        runtime=leak_checking.minutes,
    params:
        settings=leak_checking.settings,
        ticket=leak_checking.ticket,
    script:
        "../workflow/scripts/leak_check.py"
