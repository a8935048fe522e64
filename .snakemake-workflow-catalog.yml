usage:
  mandatory-flags:
    desc: >-
      Install the azulejo package beside Snakemake first (`pip install .` in a clone): the Snakefile imports it to
      plan the study.
  software-stack-deployment:
    conda: true
  report: true
