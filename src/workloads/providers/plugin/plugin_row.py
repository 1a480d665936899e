"""A user's Python file as a row. It runs in the helper, and in_python.c is the other side."""

import contextlib
import importlib
import itertools
import linecache
import os
import platform
import sys
import time
import types
import warnings
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from typing import Any

import numpy as np
from loraprof_helper import Call, Matrices, Message, Opening, RefusalError

KERNELS = ("forward", "layer", "backward")

# A file's newest version, and the one that the screen compares it with, after a faulty save too.
KEPT_VERSIONS = 3

Stamp = tuple[int, ...]

versions: dict[str, dict[Stamp, "Version"]] = {}  # by path and save, the latest used last
numbers = itertools.count(1)

# The inputs are read-only on purpose.
warnings.filterwarnings("ignore", "The given NumPy array is not writ")


def views(matrices: Matrices) -> list[Any]:
    shape = (matrices.copies, matrices.rows, matrices.columns)
    strides = (matrices.stride, matrices.columns * 4, 4)
    return list(np.ndarray(shape, np.float32, matrices.memory, matrices.offset, strides))


def stamp(path: str | int) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns


class Version:
    """One save of a plugin, with its own copies of the modules that it imports from beside it."""

    def __init__(self, path: str, source: bytes) -> None:
        self.folder = os.path.dirname(os.path.abspath(path))
        self.module = types.ModuleType(f"loraprof_plugin_{next(numbers)}")
        self.module.__file__ = path
        self.modules = {self.module.__name__: self.module}
        self.stamps: dict[str, Stamp] = {}
        code = compile(source, path, "exec", dont_inherit=True)
        # Tracebacks and compilers such as Triton then read this version, not a later save.
        linecache.cache[path] = (len(source), None, decode_source(source).splitlines(True), path)
        importlib.invalidate_caches()
        with self.active():
            exec(code, vars(self.module))

    def is_stale(self) -> bool:
        return any(stamp(file) != known for file, known in self.stamps.items())

    def adopt_neighbours(self, first: int) -> None:
        """Among the modules from this place on, which are the newest."""
        for name, module in list(sys.modules.items())[first:]:
            file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
            start = os.path.join(self.folder, name.partition(".")[0])
            if isinstance(file, str) and file.startswith((start + ".", start + os.sep)):
                self.stamps.setdefault(file, stamp(file))
                # With its packages, which may be bare folders.
                while name in sys.modules:
                    self.modules[name] = sys.modules[name]
                    name = name.rpartition(".")[0]

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Its folder comes last, so that a plugin may be named after the library that it calls."""
        sys.path.append(self.folder)
        sys.modules.update(self.modules)
        count = len(sys.modules)
        try:
            yield
        finally:
            if len(sys.modules) != count:
                self.adopt_neighbours(count)
            for name in self.modules:
                sys.modules.pop(name, None)
            sys.path[:] = [folder for folder in sys.path if folder is not self.folder]


def load(settings: Message, descriptor: int) -> Version:
    """Runs each version once, so that what it imports or compiles lasts from case to case."""
    known = versions.setdefault(settings["path"], {})
    key = stamp(descriptor)
    version = known.pop(key) if key in known else None
    if not version or (version.is_stale() and not settings["is_previous"]):
        version = Version(settings["path"], os.pread(descriptor, os.fstat(descriptor).st_size, 0))
    known[key] = version
    if len(known) > KEPT_VERSIONS:
        del known[next(iter(known))]
    return version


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
    def __init__(self, opening: Opening, version: Version) -> None:
        settings, module = opening.settings, version.module
        self.version = version
        self.kernel = find_kernel(module, settings["kernel"])
        knobs = declared_knobs(module, settings["knob_limits"])
        indices = zip(knobs.items(), settings["choices"], strict=False)
        arrays = {name: views(matrices) for name, matrices in opening.operands.items()}
        self.x = arrays["x"]
        self.second = arrays.get("dy") or arrays["y"] * len(self.x)
        self.kept = arrays.get("kept", [])
        self.unchecked = {
            label: arrays[name]
            for name, label in (("y", "y"), ("da", "case.da"), ("db", "case.db"))
            if name in arrays
        }
        self.copy = 0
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

    @contextlib.contextmanager
    def begin_turn(self) -> Iterator[None]:
        """The first turn is one call, on results that are all zero or all NaN."""
        with self.version.active():
            yield
        while self.unchecked:
            name, copies = self.unchecked.popitem()
            result = copies[self.copy % len(copies)]
            if not result.any() or np.isnan(result).all():
                raise RefusalError(
                    f"it left {name} unchanged or all NaN: write the result in place, "
                    f"as `{name} += ...` or `{name}[...] = ...`"
                )

    def make_call(self, copy: int, window: int) -> Call:
        self.copy = copy
        return self.kernel, (self.cases[copy], self.x[window], self.second[window])

    def keep(self, result: object, sample: int) -> None:
        self.kept[sample][...] = self.second[0]


def open_row(opening: Opening) -> PluginRow:
    assert opening.file is not None
    version = load(opening.settings, opening.file)
    with version.active():
        return PluginRow(opening, version)
