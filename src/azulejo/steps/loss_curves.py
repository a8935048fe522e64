"""Draw each training's loss, beside that of its checkpoints on the validation designs."""

from pathlib import Path

from azulejo.files.atomic import read_json
from azulejo.files.manifest import read_manifest
from azulejo.report.study_figures import loss_curve
from azulejo.report.style import Look, footer
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Labelling


def run(settings: Labelling, losses: list[Path], validations: list[Path], results: Path) -> Done:
    validated = {own["folder"]: own for own in (read_manifest(path).data for path in validations)}
    look, files = Look([], footer(settings.labels)), []
    for path in losses:
        # Only a LoRA's first run is validated.
        checked = validated.get(path.parent.relative_to(results).as_posix(), {"steps": [], "losses": []})
        figure = loss_curve(read_json(path)["losses"], checked["steps"], checked["losses"])
        files += look.save(figure, path.with_suffix(""))
    return Done(files)
