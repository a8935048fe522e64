rule noise:
    """Reconstruction at five strengths."""
    input:
        study.target(),


rule protocol:
    """Text2img CSCI per prompt, and a gallery of failures."""
    input:
        study.target(),


rule motifs:
    """A narrow and a wide LoRA on held-out tiles, by motif."""
    input:
        study.target(),


rule domains:
    """A LoRA per domain, and CSCI across domains."""
    input:
        study.target(),


rule user_study:
    """The rating page, and the analysis of its responses."""
    input:
        study.target(),


rule everything:
    """The main study and all five experiments."""
    input:
        study.target(),


rule noise_results:
    """An experiment's tables, figures and section of the report."""
    input:
        study.inputs("noise_results"),
    output:
        study.manifest("noise_results"),
    log:
        study.log("noise_results"),
    conda:
        ENV
    threads: 1
    resources:
        **study.on_cpu,
        mem_mb=study.memory("noise_results"),
        runtime=study.minutes("noise_results"),
        gpu=0,
    params:
        job=study.job("noise_results"),
    script:
        RUN_JOB


use rule noise_results as protocol_results with:
    input:
        study.inputs("protocol_results"),
    output:
        study.manifest("protocol_results"),
    log:
        study.log("protocol_results"),
    resources:
        **study.on_cpu,
        mem_mb=study.memory("protocol_results"),
        runtime=study.minutes("protocol_results"),
        gpu=0,
    params:
        job=study.job("protocol_results"),


use rule noise_results as motifs_results with:
    input:
        study.inputs("motifs_results"),
    output:
        study.manifest("motifs_results"),
    log:
        study.log("motifs_results"),
    resources:
        **study.on_cpu,
        mem_mb=study.memory("motifs_results"),
        runtime=study.minutes("motifs_results"),
        gpu=0,
    params:
        job=study.job("motifs_results"),


use rule noise_results as domains_results with:
    input:
        study.inputs("domains_results"),
    output:
        study.manifest("domains_results"),
    log:
        study.log("domains_results"),
    resources:
        **study.on_cpu,
        mem_mb=study.memory("domains_results"),
        runtime=study.minutes("domains_results"),
        gpu=0,
    params:
        job=study.job("domains_results"),


use rule noise_results as rating_page with:
    input:
        study.inputs("rating_page"),
    output:
        study.manifest("rating_page"),
    log:
        study.log("rating_page"),
    resources:
        **study.on_cpu,
        mem_mb=study.memory("rating_page"),
        runtime=study.minutes("rating_page"),
        gpu=0,
    params:
        job=study.job("rating_page"),


use rule noise_results as ratings with:
    input:
        study.inputs("ratings"),
    output:
        study.manifest("ratings"),
    log:
        study.log("ratings"),
    resources:
        **study.on_gpu,
        mem_mb=study.memory("ratings"),
        runtime=study.minutes("ratings"),
        gpu=study.gpus,
    params:
        job=study.job("ratings"),
