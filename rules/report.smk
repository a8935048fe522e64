rule figures:
    """Draw Figures 3 and 4."""
    input:
        study.inputs("figures"),
    output:
        study.only_manifest("figures"),
        report(study.path("figures/figure3_csci.png"), category="Figures"),
        report(study.path("figures/figure4_metrics.png"), category="Figures"),
    log:
        study.log("figures", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("figures"),
        runtime=study.minutes("figures"),
        gpu=0,
    params:
        job=study.job("figures"),
    script:
        RUN_JOB


rule report:
    """Write the page."""
    input:
        study.inputs("report"),
    output:
        study.only_manifest("report"),
        study.path("report/index.html"),
    log:
        study.log("report", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("report"),
        runtime=study.minutes("report"),
        gpu=0,
    params:
        job=study.job("report"),
    script:
        RUN_JOB


rule provenance:
    """Record the config, code, models, data and devices."""
    input:
        study.inputs("provenance"),
    output:
        study.only_manifest("provenance"),
        report(study.path("provenance.json"), category="Provenance"),
    log:
        study.log("provenance", many=False),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("provenance"),
        runtime=study.minutes("provenance"),
        gpu=0,
    params:
        job=study.job("provenance"),
    script:
        RUN_JOB
