from azulejo.steps import controls, generate, import_images, restore

jobs = study.jobs_of(generate.STEP)


rule generate:
    """Draw a share of the images of one set of weights, into images/."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        controlnets=jobs.model("tile", "canny", "lineart"),
        adapter=jobs.weights,
        tiles=jobs.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/generate/{share}.json",
    log:
        RESULTS / "logs/generate/{share}.log",
    # The longest jobs start first, so that short ones can fill the end.
    priority: 5
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/generate.py"


jobs = study.jobs_of(controls.STEP)


rule controls:
    """Make the control images of some references, into images/."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        tiles=jobs.manifests("tiles"),
        images=jobs.manifests("images"),
    output:
        manifest=RESULTS / "jobs/controls/{share}.json",
    log:
        RESULTS / "logs/controls/{share}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/controls.py"


jobs = study.jobs_of(import_images.STEP)


rule import_images:
    """Bring in images that were made elsewhere, into images/."""
    input:
        job=jobs.file,
        tiles=jobs.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/import_images/{images}.json",
    log:
        RESULTS / "logs/import_images/{images}.log",
    conda:
        ENV
    resources:
        **jobs.on_cpu,
    script:
        "../workflow/scripts/import_images.py"


jobs = study.jobs_of(restore.STEP)


rule restore:
    """Fill the losses of one reference or wall, into restored/."""
    input:
        job=jobs.file,
        backbone=jobs.model("backbone", "layout", "vae"),
        adapter=jobs.weights,
        tiles=jobs.manifests("tiles"),
    output:
        manifest=RESULTS / "jobs/restore/{reference}.json",
    log:
        RESULTS / "logs/restore/{reference}.log",
    conda:
        ENV
    threads: study.threads
    resources:
        **jobs.on_gpu,
    script:
        "../workflow/scripts/restore.py"
