"""Checks that each of the given C files includes only the layers beneath its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Every folder of src/, from the bottom up. The kernels' body and their instruction sets are one.
ORDER = """
    base base/run base/files
    kernels
    formats/stream formats/table formats/values formats/delimited formats/arrays formats/sparse
    formats/alignment formats/corpus formats/image formats/safetensors
    formats/arrow formats/parquet formats
    units units/kinds
    couplings
    data/schema data/text data/source data
    graph
    device device/cpu device/gpu/kernels device/gpu/drivers device/gpu
    sample/transitions sample/annealing sample/samplers
    eval/log_z eval/rows eval
    model
    diagnose/checks diagnose/exact_chain diagnose/page
    train/dataset train/gradient train/optimizers train/learners train/monitor train/stages train
    models/shared models/machine models/dbn models/net models/words models/table
    models/table/fit models/conditional models/ratings models/topics
    models/energy models/patches models/convolutional models/sparse_coding
    models/arrays models/peers
    api
"""
LAYERS = ORDER.split()
MAX_FILES = 24  # in a folder
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "src"


def layer_of(path: Path) -> str | None:
    """The folder of src/ that holds a file, or None for a file outside the library."""
    if not path.is_relative_to(SOURCES):
        return None
    folder = path.parent.relative_to(SOURCES)
    return "kernels" if folder.parts[0] == "kernels" else folder.as_posix()


def included_files(path: Path) -> Iterator[tuple[int, Path]]:
    """Each file of the project that `path` includes, with the number of its line."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            for folder in (path.parent, SOURCES):
                if (folder / match[1]).is_file():
                    yield number, (folder / match[1]).resolve()
                    break


def faults(name: str) -> Iterator[str]:
    """Outside src/, only tests and benchmarks may see more of the library than gibbsite.h."""
    path = Path(name).resolve()
    layer = layer_of(path)

    if any(path.is_relative_to(ROOT / folder) for folder in ("tests", "bench")):
        return
    if layer is not None and layer not in LAYERS:
        yield f"{name}: src/{layer} is no known layer; give it a place in .ci/check_layers.py"
        return

    if layer is not None and sum(each.is_file() for each in path.parent.iterdir()) > MAX_FILES:
        yield f"{name}: its folder has over {MAX_FILES} files; give a module a folder of its own"

    above = LAYERS if layer is None else LAYERS[LAYERS.index(layer) + 1 :]
    for number, included in included_files(path):
        if layer_of(included) in above:
            yield f"{name}:{number}: {included.relative_to(ROOT)} is not beneath this file's layer"


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(name)]
    sys.exit("\n".join(found) or None)
