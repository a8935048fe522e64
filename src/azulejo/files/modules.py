"""Python modules that are named by their file."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from azulejo.files import digest


@cache
def load_module(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"{path.stem}_{digest.of_data(str(path))}", path)
    assert spec is not None and spec.loader is not None
    # pydantic and dataclasses look a class's module up by name.
    module = sys.modules[spec.name] = module_from_spec(spec)
    # It may import the files beside it.
    sys.path.append(str(path.resolve().parent))
    spec.loader.exec_module(module)
    return module
