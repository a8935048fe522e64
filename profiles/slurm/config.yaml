# Your site's account, partitions and other resources are under `cluster` in config/config.yaml.
executor: slurm
jobs: 50
# Each retry asks for twice the memory and time.
retries: 2
slurm-requeue: true
show-failed-logs: true
latency-wait: 60
rerun-incomplete: true
keep-going: true
# With sacct, Snakemake hangs where there is no accounting, and after an scancel.
slurm-status-command: squeue
