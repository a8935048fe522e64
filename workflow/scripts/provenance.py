from this_job import job, snakemake

from azulejo.steps import provenance

job.run(provenance.STEP, report=snakemake.input.report, provenance=snakemake.output.provenance)
