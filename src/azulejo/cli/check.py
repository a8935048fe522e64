"""`azulejo check`."""

import sys
from pathlib import Path

from azulejo.collection.check import check
from azulejo.collection.inventory import Inventory
from azulejo.collection.picture_check import PictureCheck
from azulejo.collection.sheet import to_csv


def check_sheet(sheet: Path, quick: bool) -> int:
    """The exit status: 1 if the workflow would refuse the sheet."""
    rows, problems = check(sheet, Inventory())
    problems += [] if quick else list(PictureCheck().problems(rows, problems))
    sys.stdout.buffer.write(to_csv(rows, sheet if sheet.is_dir() else sheet.parent).encode())
    for problem in problems:
        print(problem, file=sys.stderr)
    fatal = sum(problem.fatal for problem in problems)
    print(f"{len(rows)} tiles, {fatal} problems, {len(problems) - fatal} notes", file=sys.stderr)
    return int(fatal > 0)
