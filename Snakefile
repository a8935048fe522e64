from pathlib import Path

from azulejo.study.workflow import Study

HERE = Path(str(workflow.current_basedir)).resolve()
ENV = str(HERE / "envs/azulejo.yaml")
RUN_JOB = str(HERE / "workflow/scripts/run_job.py")


configfile: HERE / "config/config.yaml"


study = Study(config, workflow, HERE)


wildcard_constraints:
    job=".+",


rule all:
    """The main study and its report."""
    default_target: True
    input:
        study.target(),


include: "rules/tiles.smk"
include: "rules/models.smk"
include: "rules/images.smk"
include: "rules/scores.smk"
include: "rules/experiments.smk"
include: "rules/report.smk"


onstart:
    study.check_cards()
    study.withdraw_summaries()


onsuccess:
    study.announce()
