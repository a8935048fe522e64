# Your site's account, partitions and other resources are under `cluster` in config/config.yaml.
executor: slurm
jobs: 50
# The second try asks for twice the memory and time, and the third for three times.
retries: 2
slurm-requeue: true
show-failed-logs: true
latency-wait: 60
rerun-incomplete: true
keep-going: true
# With sacct, Snakemake hangs where there is no accounting, and after an scancel.
slurm-status-command: squeue
