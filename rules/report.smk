from azulejo.steps import figures, loss_curves, plates, provenance
from azulejo.steps import report as report_step

jobs = study.jobs_of(figures.STEP)


rule figures:
    """Draw Figures 3 and 4, the style gap and the ranking."""
    input:
        **{name: RESULTS / f"{name}.parquet" for name in ("csci", "style_gap", "summary", "real_values", "ranking")},
        job=jobs.file,
        space=RESULTS / "style_space.json",
    output:
        [RESULTS / f"figures/{name}.pdf" for name in FIGURES],
        [report(RESULTS / f"figures/{name}.png", category="Figures") for name in FIGURES],
        manifest=RESULTS / "jobs/figures/study.json",
    log:
        RESULTS / "logs/figures.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/figures.py"


jobs = study.jobs_of(plates.STEP)


rule plates:
    """Set the references beside what the methods made of them, in figures/."""
    input:
        job=jobs.file,
        tiles=RESULTS / "tiles.parquet",
        metrics=RESULTS / "metrics.parquet",
        space=RESULTS / "style_space.json",
    output:
        manifest=RESULTS / "jobs/plates/study.json",
    log:
        RESULTS / "logs/plates.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/plates.py"


jobs = study.jobs_of(loss_curves.STEP)


rule loss_curves:
    """Draw each training's loss, in lora/ and networks/."""
    input:
        job=jobs.file,
        losses=jobs.outputs("training", "loss.json"),
        validations=jobs.manifests("validations"),
    output:
        manifest=RESULTS / "jobs/loss_curves/study.json",
    log:
        RESULTS / "logs/loss_curves.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/loss_curves.py"


jobs = study.jobs_of(report_step.STEP)


rule report:
    """Write the page."""
    input:
        **SPACE,
        job=jobs.file,
        tables=[RESULTS / f"{name}.parquet" for name in ("tiles", "metrics", "copies", *TABLES)],
        figures=[RESULTS / f"jobs/{rule}/study.json" for rule in ("figures", "plates", "loss_curves")],
        validations=jobs.manifests("validations"),
        restorations=jobs.manifests("restorations"),
        sections=jobs.manifests("sections"),
    output:
        page=update(RESULTS / "report/index.html"),
        manifest=RESULTS / "jobs/report/index.json",
    log:
        RESULTS / "logs/report.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/report.py"


jobs = study.jobs_of(provenance.STEP)


rule provenance:
    """Record the config, code, models, data and devices."""
    input:
        job=jobs.file,
        report=RESULTS / "jobs/report/index.json",
    output:
        provenance=report(RESULTS / "provenance.json", category="Provenance"),
        manifest=RESULTS / "jobs/provenance/study.json",
    log:
        RESULTS / "logs/provenance.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/provenance.py"
