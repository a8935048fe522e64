from pathlib import Path

from azulejo.study.workflow import Study

HERE = Path(str(workflow.current_basedir)).resolve()


configfile: HERE / "config/config.yaml"


study = Study(config, HERE, workflow_version=4, workflow=workflow)


envvars:
    study.variable,


rule all:
    """The main study and its report."""
    default_target: True
    input:
        study.report_with(),


include: "rules/common.smk"
include: "rules/tiles.smk"
include: "rules/models.smk"
include: "rules/images.smk"
include: "rules/scores.smk"
include: "rules/experiments.smk"
include: "rules/report.smk"


onstart:
    study.start()


onsuccess:
    study.announce()
