"""Result versions, by which an upgrade reruns only what now gives other results.

`versions.json` holds, for each costly step, the digest of its released code and the version of its results. A version
is named after the digest of the first code that gave those results. After changing such a step, a maintainer runs

    python -m azulejo.study.versions keep STEP...     its results are the same as before
    python -m azulejo.study.versions raise STEP...    they are not
"""

import argparse
from functools import cache
from pathlib import Path

from azulejo.files.atomic import read_json, write_json
from azulejo.study.code import code_digest

RECORD = Path(__file__).with_name("versions.json")


@cache
def result_version(module: str) -> str:
    """What a step's results are keyed on: their version for released code, and else the code's own digest."""
    code, released = code_digest(module), read_json(RECORD).get(module.rpartition(".")[2], {})
    return str(released["version"]) if released.get("code") == code else code


def main() -> None:
    record = read_json(RECORD)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["keep", "raise"])
    parser.add_argument("steps", nargs="+", choices=record)
    given = parser.parse_args()
    for step in given.steps:
        code = code_digest(f"azulejo.steps.{step}")
        record[step] = {"code": code, "version": record[step]["version"] if given.action == "keep" else code}
    write_json(RECORD, record)


if __name__ == "__main__":
    main()
