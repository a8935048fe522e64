generation = study.jobs_of("generate")


rule generate:
    """Draw a share of the images of one set of weights, in images/."""
    input:
        generation.due,
        unpack(generation.models),
        tiles=generation.manifests("tiles"),
        adapter=generation.adapter,
    output:
        manifest=RESULTS / "jobs/generate/{share}.json",
    log:
        RESULTS / "logs/generate/{share}.log",
    wildcard_constraints:
        share=".+",
    # The longest jobs start first, so that short ones can fill the end.
    priority: 5
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=generation.memory,
        runtime=generation.minutes,
    params:
        settings=generation.settings,
        ticket=generation.ticket,
    script:
        "../workflow/scripts/generate.py"


controlling = study.jobs_of("controls")


rule controls:
    """Make the control images of some references."""
    input:
        controlling.due,
        unpack(controlling.models),
        tiles=controlling.manifests("tiles"),
        images=controlling.manifests("images"),
    output:
        manifest=RESULTS / "jobs/controls/{share}.json",
    log:
        RESULTS / "logs/controls/{share}.log",
    wildcard_constraints:
        share=".+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=controlling.memory,
        runtime=controlling.minutes,
    params:
        settings=controlling.settings,
        ticket=controlling.ticket,
    script:
        "../workflow/scripts/controls.py"


importing = study.jobs_of("import_images")


rule import_images:
    """Bring in images that were made elsewhere."""
    input:
        importing.due,
        tiles=importing.manifests("tiles"),
        originals=importing.sources("originals"),
    output:
        manifest=RESULTS / "jobs/import_images/{images}.json",
    log:
        RESULTS / "logs/import_images/{images}.log",
    wildcard_constraints:
        images=".+",
    conda:
        ENV
    threads: 1
    resources:
        **ON_CPU,
        gpu=0,
        mem_mb=importing.memory,
        runtime=importing.minutes,
    params:
        settings=importing.settings,
        ticket=importing.ticket,
    script:
        "../workflow/scripts/import_images.py"


restoring = study.jobs_of("restore")


rule restore:
    """Fill the losses of one reference, in restored/."""
    input:
        restoring.due,
        unpack(restoring.models),
        tiles=restoring.manifests("tiles"),
        photos=restoring.sources("photos"),
        masks=restoring.sources("masks"),
        adapter=restoring.adapter,
    output:
        manifest=RESULTS / "jobs/restore/{reference}.json",
    log:
        RESULTS / "logs/restore/{reference}.log",
    wildcard_constraints:
        reference=".+",
    conda:
        ENV
    threads: THREADS
    resources:
        **ON_GPU,
        gpu=GPUS,
        mem_mb=restoring.memory,
        runtime=restoring.minutes,
    params:
        settings=restoring.settings,
        ticket=restoring.ticket,
    script:
        "../workflow/scripts/restore.py"
