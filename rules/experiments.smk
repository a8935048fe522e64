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


experimenting = study.jobs_of("experiment")


rule experiment:
    """One experiment's tables and figures, in experiments/, and its section of the report."""
    input:
        experimenting.due,
        **REAL_TILES,
        **SPACE,
        measures=experimenting.files("measures"),
        features=experimenting.files("features"),
        code=experimenting.sources("module"),
        sources=experimenting.sources("sources"),
    output:
        manifest=RESULTS / "jobs/experiment/{experiment}.json",
    log:
        RESULTS / "logs/experiment/{experiment}.log",
    wildcard_constraints:
        experiment=".+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=experimenting.memory,
        runtime=experimenting.minutes,
    params:
        settings=experimenting.settings,
        ticket=experimenting.ticket,
    script:
        "../workflow/scripts/experiment.py"


questioning = study.jobs_of("rating_page")


rule rating_page:
    """Make the blinded rating page."""
    input:
        questioning.due,
        **REAL_TILES,
        **SPACE,
        metrics=RESULTS / "metrics.parquet",
    output:
        page=RESULTS / "experiments/user_study/rate.html",
        key=RESULTS / "experiments/user_study/key.csv",
        manifest=RESULTS / "jobs/rating_page/study.json",
    log:
        RESULTS / "logs/rating_page.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=questioning.memory,
        runtime=questioning.minutes,
    params:
        settings=questioning.settings,
        ticket=questioning.ticket,
    script:
        "../workflow/scripts/rating_page.py"


rating = study.jobs_of("ratings")


rule ratings:
    """Analyse the raters' answers, and fit the style space to them."""
    input:
        rating.due,
        unpack(rating.models),
        **REAL_TILES,
        **SPACE,
        page=RESULTS / "experiments/user_study/rate.html",
        responses=rating.sources("responses"),
    output:
        manifest=RESULTS / "jobs/ratings/study.json",
    log:
        RESULTS / "logs/ratings.log",
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=rating.memory,
        runtime=rating.minutes,
    params:
        settings=rating.settings,
        ticket=rating.ticket,
    script:
        "../workflow/scripts/ratings.py"
