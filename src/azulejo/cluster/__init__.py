"""What a Slurm cluster needs beyond what Snakemake and its plugin do."""
