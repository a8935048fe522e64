drawing = study.jobs_of("figures")


rule figures:
    """Draw Figures 3 and 4, the style gap and the ranking."""
    input:
        drawing.due,
        **{name: RESULTS / f"{name}.parquet" for name in ("csci", "style_gap", "summary", "real_values", "ranking")},
        space=RESULTS / "style_space.json",
    output:
        [RESULTS / f"figures/{name}.pdf" for name in FIGURES],
        [report(RESULTS / f"figures/{name}.png", category="Figures") for name in FIGURES],
        manifest=RESULTS / "jobs/figures/study.json",
    log:
        RESULTS / "logs/figures.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=drawing.memory,
        runtime=drawing.minutes,
    params:
        settings=drawing.settings,
        ticket=drawing.ticket,
    script:
        "../workflow/scripts/figures.py"


plating = study.jobs_of("plates")


rule plates:
    """Set the references beside what the methods made of them, in figures/."""
    input:
        plating.due,
        tiles=RESULTS / "tiles.parquet",
        metrics=RESULTS / "metrics.parquet",
        space=RESULTS / "style_space.json",
    output:
        manifest=RESULTS / "jobs/plates/study.json",
    log:
        RESULTS / "logs/plates.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=plating.memory,
        runtime=plating.minutes,
    params:
        settings=plating.settings,
        ticket=plating.ticket,
    script:
        "../workflow/scripts/plates.py"


curves = study.jobs_of("loss_curves")


rule loss_curves:
    """Draw each training's loss, in lora/."""
    input:
        curves.due,
        losses=curves.files("training", "loss.json"),
        validations=curves.manifests("validations"),
    output:
        manifest=RESULTS / "jobs/loss_curves/study.json",
    log:
        RESULTS / "logs/loss_curves.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=curves.memory,
        runtime=curves.minutes,
    params:
        settings=curves.settings,
        ticket=curves.ticket,
    script:
        "../workflow/scripts/loss_curves.py"


reporting = study.jobs_of("report")


rule report:
    """Write the page."""
    input:
        reporting.due,
        tables=[RESULTS / f"{name}.parquet" for name in ("tiles", "metrics", "copies", *TABLES)],
        figures=[RESULTS / f"figures/{name}.png" for name in FIGURES],
        plates=RESULTS / "jobs/plates/study.json",
        space=RESULTS / "style_space.json",
        curves=RESULTS / "jobs/loss_curves/study.json",
        validations=reporting.manifests("validations"),
        leaks=reporting.manifests("leaks"),
        restorations=reporting.manifests("restorations"),
        sections=reporting.manifests("sections"),
    output:
        page=update(RESULTS / "report/index.html"),
        manifest=RESULTS / "jobs/report/index.json",
    log:
        RESULTS / "logs/report.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=reporting.memory,
        runtime=reporting.minutes,
    params:
        settings=reporting.settings,
        ticket=reporting.ticket,
    script:
        "../workflow/scripts/report.py"


recording = study.jobs_of("provenance")


rule provenance:
    """Record the config, code, models, data and devices."""
    input:
        recording.due,
        jobs=recording.manifests("jobs"),
    output:
        provenance=report(RESULTS / "provenance.json", category="Provenance"),
        manifest=RESULTS / "jobs/provenance/study.json",
    log:
        RESULTS / "logs/provenance.log",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=recording.memory,
        runtime=recording.minutes,
    params:
        settings=recording.settings,
        ticket=recording.ticket,
    script:
        "../workflow/scripts/provenance.py"
