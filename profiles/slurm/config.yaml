# The account, the partitions and the GPU type are under `cluster` in config/config.yaml.
executor: slurm
jobs: 50
retries: 1
latency-wait: 60
rerun-incomplete: true
keep-going: true
# With sacct, Snakemake hangs where there is no accounting, and after an scancel.
slurm-status-command: squeue
