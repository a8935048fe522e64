from azulejo.steps import experiment, rating_page, ratings


rule noise:
    """Reconstruction at five strengths."""
    input:
        study.report_with("noise"),


rule protocol:
    """Text2img CSCI per prompt, and a gallery of failures."""
    input:
        study.report_with("protocol"),


rule motifs:
    """A narrow and a wide LoRA on held-out tiles, by motif."""
    input:
        study.report_with("motifs"),


rule domains:
    """A LoRA per domain, and CSCI across domains."""
    input:
        study.report_with("domains"),


rule user_study:
    """The rating page, and the analysis of its responses."""
    input:
        study.report_with("user_study"),


rule everything:
    """The main study and every experiment that the collection can support."""
    input:
        study.report_with_all,


jobs = study.jobs_of(experiment.STEP)


rule experiment:
    """One experiment's tables and figures, in experiments/, and its section of the report."""
    input:
        **REAL_TILES,
        **SPACE,
        job=jobs.file,
        measures=jobs.outputs("measures"),
        features=jobs.outputs("features"),
    output:
        manifest=RESULTS / "jobs/experiment/{experiment}.json",
    log:
        RESULTS / "logs/experiment/{experiment}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/experiment.py"


jobs = study.jobs_of(rating_page.STEP)


rule rating_page:
    """Make the blinded rating page."""
    input:
        **REAL_TILES,
        **SPACE,
        job=jobs.file,
        metrics=RESULTS / "metrics.parquet",
    output:
        page=RESULTS / "experiments/user_study/rate.html",
        key=RESULTS / "experiments/user_study/key.csv",
        manifest=RESULTS / "jobs/rating_page/study.json",
    log:
        RESULTS / "logs/rating_page.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/rating_page.py"


jobs = study.jobs_of(ratings.STEP)


rule ratings:
    """Analyse the raters' answers, and fit the style space to them."""
    input:
        **REAL_TILES,
        **SPACE,
        job=jobs.file,
        encoder=jobs.model("encoder"),
        page=RESULTS / "experiments/user_study/rate.html",
    output:
        manifest=RESULTS / "jobs/ratings/study.json",
    log:
        RESULTS / "logs/ratings.log",
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/ratings.py"
