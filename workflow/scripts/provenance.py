from this_job import job, snakemake

from azulejo.steps import provenance

job.run(provenance.run, settings=job.settings, manifests=job.ticket["needs"], provenance=snakemake.output.provenance)
