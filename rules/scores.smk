from azulejo.steps import aggregate, copy_check, distances, features, measures, style_space

jobs = study.jobs_of(measures.OF_IMAGES)


rule measures:
    """Measure the pixels of a share of the images."""
    input:
        job=jobs.file,
        images=jobs.manifests("images"),
        tiles=jobs.manifests("tiles"),
    output:
        table=RESULTS / "measures/{images,.+/.+}.parquet",
        manifest=RESULTS / "jobs/measures/{images,.+/.+}.json",
    log:
        RESULTS / "logs/measures/{images}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/measures.py"


jobs = study.jobs_of(features.OF_IMAGES)


rule features:
    """Embed a share of the images."""
    input:
        job=jobs.file,
        encoder=jobs.model("encoder"),
        images=jobs.manifests("images"),
        tiles=jobs.manifests("tiles"),
    output:
        table=RESULTS / "features/{images,.+/.+}.parquet",
        manifest=RESULTS / "jobs/features/{images,.+/.+}.json",
    log:
        RESULTS / "logs/features/{images}.log",
    priority: 2
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/features.py"


jobs = study.jobs_of(measures.OF_TILES)


rule tile_measures:
    """Measure the pixels of the real tiles."""
    input:
        job=jobs.file,
        tiles=jobs.manifests("tiles"),
    output:
        table=RESULTS / "measures/tiles.parquet",
        manifest=RESULTS / "jobs/tile_measures/tiles.json",
    log:
        RESULTS / "logs/tile_measures.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/measures.py"


jobs = study.jobs_of(features.OF_TILES)


rule tile_features:
    """Embed the real tiles."""
    input:
        job=jobs.file,
        encoder=jobs.model("encoder"),
        tiles=jobs.manifests("tiles"),
    output:
        table=RESULTS / "features/tiles.parquet",
        manifest=RESULTS / "jobs/tile_features/tiles.json",
    log:
        RESULTS / "logs/tile_features.log",
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/features.py"


jobs = study.jobs_of(style_space.STEP)


rule style_space:
    """Fit the style space on the real tiles, or take the pinned one."""
    input:
        **REAL_TILES,
        job=jobs.file,
        embedding=RESULTS / "jobs/tile_features/tiles.json",
    output:
        space=RESULTS / "style_space.json",
        manifest=RESULTS / "jobs/style_space/study.json",
    log:
        RESULTS / "logs/style_space.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/style_space.py"


jobs = study.jobs_of(distances.STEP)


rule distances:
    """Write a row of scores per image."""
    input:
        **REAL_TILES,
        **SPACE,
        job=jobs.file,
        measures=jobs.outputs("measures"),
        features=jobs.outputs("features"),
    output:
        metrics=RESULTS / "metrics.parquet",
        manifest=RESULTS / "jobs/distances/study.json",
    log:
        RESULTS / "logs/distances.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/distances.py"


jobs = study.jobs_of(copy_check.STEP)


rule copy_check:
    """Look for copies of the training tiles among the images."""
    input:
        job=jobs.file,
        images=jobs.manifests("images"),
        tiles=jobs.manifests("tiles"),
    output:
        copies=RESULTS / "copies.parquet",
        sheet=report(RESULTS / "copies.csv", category="Tables"),
        manifest=RESULTS / "jobs/copy_check/study.json",
    log:
        RESULTS / "logs/copy_check.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/copy_check.py"


jobs = study.jobs_of(aggregate.STEP)


rule aggregate:
    """Compute CSCI, the style gap, means and comparisons."""
    input:
        **REAL_TILES,
        **SPACE,
        job=jobs.file,
        metrics=RESULTS / "metrics.parquet",
        measures=jobs.outputs("measures"),
        features=jobs.outputs("features"),
        copies=RESULTS / "copies.parquet",
    output:
        [RESULTS / f"{name}.parquet" for name in TABLES],
        [report(RESULTS / f"{name}.csv", category="Tables") for name in TABLES],
        manifest=RESULTS / "jobs/aggregate/study.json",
    log:
        RESULTS / "logs/aggregate.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/aggregate.py"
