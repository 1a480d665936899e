"""Runs the Python rows of one of loraprof's workers, from case to case, and times their calls.

Each request is a JSON object, and gets one in reply. helper.c and row.c send them.
"""

# ruff: noqa: E402
import sys

# A script from standard input would import from the working folder, which may be anyone's.
sys.path[:] = [folder for folder in sys.path if folder]

import contextlib
import ctypes
import faulthandler
import gc
import json
import mmap
import os
import resource
import signal
import socket
import time
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

HUGE_PAGE = 2 << 20
LARGEST_REQUEST = 1 << 16
MOST_DESCRIPTORS = 16
LIBRARY_MODULES = 20  # a large library has more

# Linux's values, which Python's modules lack.
MAP_FIXED = 0x10
MADV_COLLAPSE = 25
PR_SET_PDEATHSIG = 1

libc = ctypes.CDLL(None)

Message = dict[str, Any]
Call = tuple[Callable[..., Any], tuple[Any, ...]]


class RefusalError(Exception):
    """Its text is the row's whole error: the cause, and a fix."""


class Matrices(NamedTuple):
    """Row-major matrices in shared memory. `offset` and `stride` are in bytes."""

    memory: memoryview
    offset: int
    copies: int
    stride: int
    rows: int
    columns: int
    is_bf16: bool


class Opening(NamedTuple):
    """What a module's open_row() gets. `note_progress` shows that slow work has not hung."""

    settings: Message
    operands: dict[str, Matrices]
    file: int | None
    note_progress: Callable[[], None]


class Row(Protocol):
    """What open_row() returns."""

    facts: Message

    def begin_turn(self) -> contextlib.AbstractContextManager[Any]:
        """The context in which a run of calls is made."""

    def make_call(self, copy: int, window: int) -> Call:
        """The function to time, and its arguments, for this copy of the weights and input."""

    def keep(self, result: object, sample: int) -> None:
        """Puts the result of a sample's last call where loraprof will check it."""


def map_shared(descriptor: int, is_writable: bool) -> memoryview:
    """Maps a whole file on huge pages, between pages that cannot be touched."""
    size = os.fstat(descriptor).st_size
    room = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(room))
    lead = HUGE_PAGE - address % HUGE_PAGE
    libc.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(len(room)), 0)
    libc.mmap.restype = ctypes.c_void_p
    mapped = libc.mmap(
        ctypes.c_void_p(address + lead),
        ctypes.c_size_t(size),
        mmap.PROT_READ | (mmap.PROT_WRITE if is_writable else 0),
        mmap.MAP_SHARED | mmap.MAP_POPULATE | MAP_FIXED,
        descriptor,
        ctypes.c_long(0),
    )
    if mapped != address + lead:
        raise RefusalError("Python cannot map its operands: choose a smaller shape or batch")
    libc.madvise(ctypes.c_void_p(mapped), ctypes.c_size_t(size), MADV_COLLAPSE)
    view = memoryview(room)[lead : lead + size]
    return view if is_writable else view.toreadonly()


def is_users(file: str, path: str) -> bool:
    """Whether it is the plugin, or lies beside it and outside any environment there."""
    folder = os.path.join(os.path.dirname(os.path.abspath(path)), "")
    is_library = file.startswith(os.path.join(sys.base_prefix, "lib")) or "site-packages" in file
    return file == path or (bool(path) and file.startswith(folder) and not is_library)


def describe(error: BaseException, path: str) -> str:
    """The error in one line, with the innermost line of the user's code that led to it."""
    if isinstance(error, RefusalError):
        return str(error)
    if isinstance(error, SyntaxError) and is_users(error.filename or "", path):
        name = os.path.basename(error.filename or "")
        return f"{name}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    text = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":.")[:240]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users(frame.filename, path):
            name = os.path.basename(frame.filename)
            text = f"{name}, line {frame.lineno}: {text}, in `{(frame.line or '')[:100]}`"
            break
    if isinstance(error, ModuleNotFoundError):
        text += f". Install it for {sys.executable}, or choose another Python with --python"
    return text


def time_calls(row: Row, request: Message) -> list[int]:
    """The nanoseconds of each sample's calls. Only the calls themselves lie between readings."""
    clock = time.perf_counter_ns
    copy, window = request["copy"], request["window"]
    step, copies, windows = request["step"], request["copies"], request["windows"]
    times = []
    for sample, calls in enumerate([request["untimed"]] + [request["calls"]] * request["samples"]):
        total = 0
        result = None
        for _ in range(calls):
            result = None
            function, arguments = row.make_call(copy, window)
            start = clock()
            result = function(*arguments)
            total += clock() - start
            copy = (copy + step) % copies
            window = (window + 1) % windows
        if sample > 0:
            times.append(total)
            if request["keeps"]:
                row.keep(result, sample - 1)
    return times


class Helper:
    def __init__(self, link: socket.socket, log: int, cpus: list[int]) -> None:
        self.link = link
        self.log = log
        self.cpus = cpus
        self.rows: dict[int, Row] = {}
        self.paths: dict[int, str] = {}
        self.memory: dict[int, tuple[int, memoryview]] = {}  # by inode, with a descriptor
        self.is_calling = False
        self.frozen_modules = 0
        self.placed_threads: list[str] = []
        self.usage = (0, 0, 0)

    def interrupt(self, number: int, frame: types.FrameType | None) -> None:
        """A library that is left half imported may never load again, so loraprof must kill us."""
        while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
            frame = frame.f_back
        if self.is_calling and not frame:
            raise KeyboardInterrupt

    def note_progress(self) -> None:
        os.write(self.log, b"\n")

    def find_spec(self, *arguments: object) -> None:
        """As an import hook it finds nothing, but shows that a slow import has not hung."""
        self.note_progress()

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Libraries count the CPUs as they load, so they get to see all of the case's."""
        os.sched_setaffinity(0, self.cpus)
        self.placed_threads = []
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)

    def place_threads(self) -> None:
        """This thread gets the worker's CPU, and the libraries' threads share the others."""
        threads = os.listdir("/proc/self/task")
        for thread in threads if threads != self.placed_threads else []:
            is_main = int(thread) == os.getpid()
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), self.cpus[:1] if is_main else self.cpus[1:])
        self.placed_threads = threads

    def matrices(self, layout: Message, descriptor: int) -> Matrices:
        inode = os.fstat(descriptor).st_ino
        is_writable = layout.pop("is_writable")
        if inode not in self.memory:
            view = map_shared(descriptor, is_writable)
            self.memory[inode] = os.dup(descriptor), view
        return Matrices(self.memory[inode][1], **layout)

    def has_new_library(self) -> bool:
        return len(sys.modules) > self.frozen_modules + LIBRARY_MODULES

    def collect_garbage(self) -> None:
        """That is quick, but for once after a library has been frozen along with some rows."""
        if self.has_new_library():
            gc.unfreeze()
        gc.collect()
        if self.has_new_library():
            gc.freeze()
            self.frozen_modules = len(sys.modules)

    def open_row(self, request: Message, descriptors: list[int]) -> Message:
        layouts = request["operands"]
        operands = {
            name: self.matrices(layout, descriptor)
            for (name, layout), descriptor in zip(layouts.items(), descriptors, strict=False)
        }
        name = request["module"]
        with self.loading():
            if name not in sys.modules:
                module = types.ModuleType(name)
                exec(compile(request["source"], f"<{name}>", "exec"), vars(module))
                sys.modules[name] = module
            file = descriptors[len(layouts)] if len(descriptors) > len(layouts) else None
            opening = Opening(request["settings"], operands, file, self.note_progress)
            row = sys.modules[name].open_row(opening)
        self.rows[request["row"]] = row
        # Or else a full collection would walk every library's objects, within some timed call.
        if self.has_new_library():
            gc.freeze()
        return dict(row.facts)

    def run(self, request: Message) -> Message:
        row = self.rows[request["row"]]
        with row.begin_turn():
            times = time_calls(row, request)
        if len(self.cpus) > 1:
            self.place_threads()
        return {"ns": times}

    def reset(self) -> None:
        """A plugin may still hold views of the operands, so their pages are freed beneath it."""
        self.send({"is_idle": True})
        self.rows.clear()
        for descriptor, view in self.memory.values():
            with mmap.mmap(descriptor, len(view)) as whole:
                whole.madvise(mmap.MADV_REMOVE)
            os.close(descriptor)
        self.memory.clear()
        self.collect_garbage()
        self.send({"is_reset": True})

    def send(self, reply: Message) -> None:
        counts = resource.getrusage(resource.RUSAGE_THREAD)
        usage = (time.thread_time_ns(), counts.ru_nivcsw, counts.ru_nvcsw)
        reply["usage"] = [now - before for now, before in zip(usage, self.usage, strict=True)]
        self.usage = usage
        self.link.send(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))

    def answer(self, request: Message, descriptors: list[int]) -> Message:
        try:
            self.is_calling = True
            if "module" not in request:
                return self.run(request)
            self.paths[request["row"]] = request["settings"].get("path", "")
            return self.open_row(request, descriptors)
        except BaseException as error:
            self.is_calling = False
            return {"error": describe(error, self.paths[request["row"]]).replace("\0", "?")}
        finally:
            self.is_calling = False
            for descriptor in descriptors:
                os.close(descriptor)

    def serve(self) -> None:
        while True:
            text, descriptors, _, _ = socket.recv_fds(self.link, LARGEST_REQUEST, MOST_DESCRIPTORS)
            if not text:
                return
            request = json.loads(os.fsdecode(text))
            if "row" in request:
                self.send(self.answer(request, descriptors))
            else:
                self.reset()


def main() -> None:
    """It takes a socket, a file for tracebacks, and the CPUs to use, the worker's first."""
    link, log, *cpus = (int(word) for word in sys.argv[1].split(","))
    del sys.argv[1:]
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.sched_setaffinity(0, cpus)
    # Waking it must not preempt loraprof, which would then interrupt a timed call to go to sleep.
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(len(cpus))
    # Their threads spin about as long as loraprof's, and so have left the CPUs by the next row.
    os.environ.update(GOMP_SPINCOUNT="10000", KMP_BLOCKTIME="1", OPENBLAS_THREAD_TIMEOUT="20")
    sys.dont_write_bytecode = True
    sys.modules["loraprof_helper"] = sys.modules[__name__]

    helper = Helper(socket.socket(fileno=link), log, cpus)
    signal.signal(signal.SIGUSR1, helper.interrupt)
    faulthandler.register(signal.SIGUSR1, log, all_threads=False, chain=True)
    faulthandler.enable(log)
    helper.serve()


if __name__ == "__main__":
    main()
