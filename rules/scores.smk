measuring = study.jobs_of("measures")


rule measures:
    """Measure the pixels of a share of the images."""
    input:
        measuring.due,
        images=measuring.manifests("images"),
        tiles=measuring.manifests("tiles"),
        masks=measuring.sources("masks"),
        own=measuring.sources("own"),
    output:
        table=RESULTS / "measures/{images}.parquet",
        manifest=RESULTS / "jobs/measures/{images}.json",
    log:
        RESULTS / "logs/measures/{images}.log",
    wildcard_constraints:
        images=".+/.+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=measuring.memory,
        runtime=measuring.minutes,
    params:
        settings=measuring.settings,
        ticket=measuring.ticket,
    script:
        "../workflow/scripts/measures.py"


embedding = study.jobs_of("features")


rule features:
    """Embed the same images."""
    input:
        embedding.due,
        unpack(embedding.models),
        images=embedding.manifests("images"),
        tiles=embedding.manifests("tiles"),
    output:
        table=RESULTS / "features/{images}.parquet",
        manifest=RESULTS / "jobs/features/{images}.json",
    log:
        RESULTS / "logs/features/{images}.log",
    wildcard_constraints:
        images=".+/.+",
    priority: 2
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=embedding.memory,
        runtime=embedding.minutes,
    params:
        settings=embedding.settings,
        ticket=embedding.ticket,
    script:
        "../workflow/scripts/features.py"


tile_measuring = study.jobs_of("tile_measures")


rule tile_measures:
    """Measure the pixels of the real tiles."""
    input:
        tile_measuring.due,
        tiles=tile_measuring.manifests("tiles"),
        own=tile_measuring.sources("own"),
    output:
        table=RESULTS / "measures/tiles.parquet",
        manifest=RESULTS / "jobs/tile_measures/tiles.json",
    log:
        RESULTS / "logs/tile_measures.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=tile_measuring.memory,
        runtime=tile_measuring.minutes,
    params:
        settings=tile_measuring.settings,
        ticket=tile_measuring.ticket,
    script:
        "../workflow/scripts/measures.py"


tile_embedding = study.jobs_of("tile_features")


rule tile_features:
    """Embed the real tiles."""
    input:
        tile_embedding.due,
        unpack(tile_embedding.models),
        tiles=tile_embedding.manifests("tiles"),
    output:
        table=RESULTS / "features/tiles.parquet",
        manifest=RESULTS / "jobs/tile_features/tiles.json",
    log:
        RESULTS / "logs/tile_features.log",
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=tile_embedding.memory,
        runtime=tile_embedding.minutes,
    params:
        settings=tile_embedding.settings,
        ticket=tile_embedding.ticket,
    script:
        "../workflow/scripts/features.py"


fitting = study.jobs_of("style_space")


rule style_space:
    """Fit the style space on the real tiles."""
    input:
        fitting.due,
        **REAL_TILES,
        embedding=RESULTS / "jobs/tile_features/tiles.json",
        pinned=fitting.sources("pinned"),
    output:
        space=RESULTS / "style_space.json",
        manifest=RESULTS / "jobs/style_space/study.json",
    log:
        RESULTS / "logs/style_space.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=fitting.memory,
        runtime=fitting.minutes,
    params:
        settings=fitting.settings,
        ticket=fitting.ticket,
    script:
        "../workflow/scripts/style_space.py"


scoring = study.jobs_of("distances")


rule distances:
    """Write a row of scores per image."""
    input:
        scoring.due,
        **REAL_TILES,
        **SPACE,
        measures=scoring.files("measures"),
        features=scoring.files("features"),
    output:
        metrics=RESULTS / "metrics.parquet",
        manifest=RESULTS / "jobs/distances/study.json",
    log:
        RESULTS / "logs/distances.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=scoring.memory,
        runtime=scoring.minutes,
    params:
        settings=scoring.settings,
        ticket=scoring.ticket,
    script:
        "../workflow/scripts/distances.py"


checking = study.jobs_of("copy_check")


rule copy_check:
    """Look for copies of the training tiles among the images."""
    input:
        checking.due,
        images=checking.manifests("images"),
        tiles=checking.manifests("tiles"),
    output:
        copies=RESULTS / "copies.parquet",
        sheet=report(RESULTS / "copies.csv", category="Tables"),
        manifest=RESULTS / "jobs/copy_check/study.json",
    log:
        RESULTS / "logs/copy_check.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=checking.memory,
        runtime=checking.minutes,
    params:
        settings=checking.settings,
        ticket=checking.ticket,
    script:
        "../workflow/scripts/copy_check.py"


aggregating = study.jobs_of("aggregate")


rule aggregate:
    """Compute CSCI, the style gap, means and comparisons."""
    input:
        aggregating.due,
        **REAL_TILES,
        **SPACE,
        metrics=RESULTS / "metrics.parquet",
        measures=aggregating.files("measures"),
        features=aggregating.files("features"),
        copies=RESULTS / "copies.parquet",
    output:
        [RESULTS / f"{name}.parquet" for name in TABLES],
        [report(RESULTS / f"{name}.csv", category="Tables") for name in TABLES],
        manifest=RESULTS / "jobs/aggregate/study.json",
    log:
        RESULTS / "logs/aggregate.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=aggregating.memory,
        runtime=aggregating.minutes,
    params:
        settings=aggregating.settings,
        ticket=aggregating.ticket,
    script:
        "../workflow/scripts/aggregate.py"
