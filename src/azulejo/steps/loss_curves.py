"""Draw each training's loss, beside that of its checkpoints on the validation designs."""

from pathlib import Path

from azulejo.files.atomic import read_json
from azulejo.files.manifest import read_manifest
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.strict import Strict


class Labelling(Strict):
    labels: dict[str, str]


def run(settings: Labelling, work: Workspace, losses: list[Path], validations: list[Path]) -> Done:
    from azulejo.report.study_figures import loss_curve
    from azulejo.report.style import Look, footer

    validated = {data["folder"]: data for data in (read_manifest(path).data for path in validations)}
    look, files = Look([], footer(settings.labels)), []
    for path in losses:
        # Only a LoRA's first run is validated.
        checked = validated.get(path.parent.relative_to(work.results).as_posix(), {"steps": [], "losses": []})
        figure = loss_curve(read_json(path)["losses"], checked["steps"], checked["losses"])
        files += look.save(figure, path.with_suffix(""))
    return Done(files)


STEP = Step("loss_curves", run, Labelling, seconds_per_unit=1, when_outdated="are removed")
