"""A user's Python file as a row. It runs in the helper, and in_python.c is the other side."""

import contextlib
import itertools
import linecache
import os
import platform
import sys
import time
import types
import warnings
from collections.abc import Callable
from importlib.util import decode_source
from typing import Any

import numpy as np
from loraprof_helper import Call, Matrices, Message, Opening, RefusalError

KERNELS = ("forward", "layer", "backward")

# A file's newest version, and the one that the screen compares it with, after a faulty save too.
KEPT_VERSIONS = 3

versions: dict[str, dict[bytes, types.ModuleType]] = {}  # by path and source, the latest used last
numbers = itertools.count(1)

# The inputs are read-only on purpose.
warnings.filterwarnings("ignore", "The given NumPy array is not writ")


def views(matrices: Matrices) -> list[Any]:
    shape = (matrices.copies, matrices.rows, matrices.columns)
    strides = (matrices.stride, matrices.columns * 4, 4)
    return list(np.ndarray(shape, np.float32, matrices.memory, matrices.offset, strides))


def forget_neighbours(folder: str) -> None:
    """The next version then imports the files beside it as they are now."""
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
        if file == os.path.join(folder, f"{name}.py"):
            del sys.modules[name]


def run_source(path: str, source: bytes) -> types.ModuleType:
    folder = os.path.dirname(os.path.abspath(path))
    # Last, so that a plugin may be named after the library that it calls.
    if folder not in sys.path:
        sys.path.append(folder)
    forget_neighbours(folder)
    code = compile(source, path, "exec", dont_inherit=True)
    # Tracebacks and compilers such as Triton then read this version, whatever the file holds now.
    linecache.cache[path] = (len(source), None, decode_source(source).splitlines(True), path)
    module = types.ModuleType(f"loraprof_plugin_{next(numbers)}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    return module


def load(path: str, descriptor: int) -> types.ModuleType:
    """Runs each version once, so that what it imports or compiles lasts from case to case."""
    source = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
    known = versions.setdefault(path, {})
    known[source] = known.pop(source) if source in known else run_source(path, source)
    if len(known) > KEPT_VERSIONS:
        del sys.modules[known.pop(next(iter(known))).__name__]
    return known[source]


def find_kernel(module: types.ModuleType, name: str) -> Callable[..., object]:
    present = [other for other in KERNELS if callable(getattr(module, other, None))]
    if name in present:
        kernel: Callable[..., object] = getattr(module, name)
        return kernel
    signature = f"{name}(case, x, {'dy' if name == 'backward' else 'y'})"
    other = f", or choose --workload {present[0]}" if present else ""
    raise RefusalError(f"it has no {name} kernel: define {signature}{other}")


def declared_knobs(module: types.ModuleType, limits: list[int]) -> dict[str, list[Any]]:
    most_knobs, most_values, longest_name, _ = limits
    knobs = getattr(module, "KNOBS", {})
    if not isinstance(knobs, dict) or len(knobs) > most_knobs:
        raise RefusalError(f"KNOBS must be a dict of at most {most_knobs} names, each with a list")
    for name, values in knobs.items():
        is_named = isinstance(name, str) and 0 < len(name.encode()) <= longest_name
        is_list = isinstance(values, list | tuple | range) and 0 < len(values) <= most_values
        if not is_named or not is_list:
            raise RefusalError(
                f"its knob {name!r:.60} needs a name of at most {longest_name} characters, "
                f"and a list of 1 to {most_values} values"
            )
    return {name: list(values) for name, values in knobs.items()}


def labels(values: list[Any], longest: int) -> list[str]:
    """Where their texts are too long or alike, the values go by their places in the list."""
    texts = [str(getattr(value, "__name__", value)) for value in values]
    fit = all(0 < len(text.encode()) <= longest and "=" not in text for text in texts)
    are_distinct = len(set(texts)) == len(texts)
    return texts if fit and are_distinct else [f"#{place + 1}" for place in range(len(texts))]


class PluginRow:
    def __init__(self, opening: Opening, module: types.ModuleType) -> None:
        settings = opening.settings
        self.kernel = find_kernel(module, settings["kernel"])
        knobs = declared_knobs(module, settings["knob_limits"])
        indices = zip(knobs.items(), settings["choices"], strict=False)
        arrays = {name: views(matrices) for name, matrices in opening.operands.items()}
        self.x = arrays["x"]
        self.second = arrays.get("dy") or arrays["y"] * len(self.x)
        self.kept = arrays.get("kept", [])
        common = {
            "in_features": self.x[0].shape[1],
            "out_features": self.second[0].shape[1],
            "rank": arrays["a"][0].shape[0],
            "batch": self.x[0].shape[0],
            "scale": settings["scale"],
            "threads": settings["threads"],
            "knobs": {name: values[index] for (name, values), index in indices},
            "dx": arrays["dx"][0] if "dx" in arrays else None,
        }
        self.cases = [
            types.SimpleNamespace(
                **common,
                **{
                    name: arrays[name][copy] if name in arrays else None
                    for name in ("a", "b", "w", "da", "db")
                },
            )
            for copy in range(len(arrays["a"]))
        ]
        default_name = f"Python {platform.python_version()}, NumPy {np.__version__}"
        longest_label = settings["knob_limits"][-1]
        self.facts: Message = {
            "name": str(getattr(module, "NAME", default_name))[:48].replace("\0", "?"),
            "pack_ns": self.prepare(getattr(module, "prepare", None), opening),
            "knobs": [[name, *labels(values, longest_label)] for name, values in knobs.items()],
        }

    def prepare(self, function: Callable[..., object] | None, opening: Opening) -> int | None:
        """The least time that it took on a copy of the weights."""
        if function is None:
            return None
        times = []
        for case in self.cases:
            start = time.perf_counter_ns()
            if function(case) is False:
                raise RefusalError("its prepare() turned this case down")
            times.append(time.perf_counter_ns() - start)
            opening.note_progress()
        return min(times)

    def begin_turn(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def make_call(self, copy: int, window: int) -> Call:
        return self.kernel, (self.cases[copy], self.x[window], self.second[window])

    def keep(self, result: object, sample: int) -> None:
        self.kept[sample][...] = self.second[0]


def open_row(opening: Opening) -> PluginRow:
    assert opening.file is not None
    return PluginRow(opening, load(opening.settings["path"], opening.file))
