"""Record that changed code is released.

python -m azulejo.versions keep MODULE...     its results are the same as before
python -m azulejo.versions raise MODULE...    they are not
"""

import argparse

from azulejo.files.atomic import read_json, write_json
from azulejo.versions import RELEASED, versioned_code

entries = read_json(RELEASED)
modules = [name.removeprefix("azulejo.") for name in entries if name.startswith("azulejo.")]
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("action", choices=["keep", "raise"])
parser.add_argument("modules", nargs="+", choices=modules)
given = parser.parse_args()
for module in (f"azulejo.{name}" for name in given.modules):
    code = versioned_code(module)
    entries[module] = {"digest": code, "version": entries[module]["version"] if given.action == "keep" else code}
write_json(RELEASED, entries)
