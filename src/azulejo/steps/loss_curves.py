"""Draw each training's loss, beside that of its checkpoints on the validation designs."""

from pathlib import Path

from azulejo.files.atomic import read_json
from azulejo.files.manifest import read_manifest
from azulejo.report.study_figures import loss_curve
from azulejo.report.style import save_figure
from azulejo.steps.contract import Done


def run(losses: list[Path], validations: list[Path], results: Path) -> Done:
    validated = {own["folder"]: own for own in (read_manifest(path).data for path in validations)}
    files = []
    for path in losses:
        # Only a LoRA's first run is validated.
        checked = validated.get(path.parent.relative_to(results).as_posix(), {"steps": [], "losses": []})
        files += save_figure(
            loss_curve(read_json(path)["losses"], checked["steps"], checked["losses"]), path.with_suffix("")
        )
    return Done(files)
