"""Runs lastbit's commands in this process, and passes their questions to `_answers`."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .report import InputError, Report, Unavailable

if TYPE_CHECKING:
    from ._answers import Answers

_SEPARATOR = "\x1f"
_turn = threading.Lock()
_owner: int | None = None


def program() -> Path:
    """The command `lastbit`: the wheel's own, or that of a build."""
    own = Path(__file__).parent / "bin" / "lastbit"
    if own.exists():
        return own
    if built := os.environ.get("LASTBIT_EXECUTABLE"):
        return Path(built).resolve()
    raise Unavailable(
        "this is lastbit's source; install it with pip, or set LASTBIT_EXECUTABLE to build/lastbit"
    )


def helper(name: str) -> Path:
    beside = program().with_name(name)
    return beside if beside.exists() else program().parents[1] / "libexec" / "lastbit" / name


def share_surroundings() -> None:
    """Tells lastbit's other processes of this interpreter, and of NVIDIA's wheels."""
    os.environ.setdefault("LASTBIT_PYTHON", sys.executable)
    parts = ("cu13", "cuda_nvrtc", "cuda_cupti", "cuda_runtime", "cuda_cccl")
    roots = [Path(folder, "nvidia", part) for folder in sys.path if folder for part in parts]
    os.environ.setdefault("LASTBIT_CUDA_ROOTS", ":".join(str(root) for root in roots if root.is_dir()))


@functools.cache
def library() -> ctypes.CDLL:
    share_surroundings()
    loaded = ctypes.CDLL(str(helper("lastbit-python.so")))
    loaded.lastbit_next.restype = ctypes.c_char_p
    loaded.lastbit_launches.restype = ctypes.c_size_t
    return loaded


def _encoded(fields: Sequence[object]) -> bytes:
    texts = (str(field).replace(_SEPARATOR, " ").replace("\0", " ") for field in fields)
    return _SEPARATOR.join(texts).encode(errors="surrogateescape")


class _Progress:
    """A line on a terminal or in a notebook, for work that has gone on for a second."""

    def __init__(self) -> None:
        self._is_wanted = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._started = time.monotonic()
        self._width = 0

    def show(self, label: str, fraction: str) -> None:
        if self._is_wanted and time.monotonic() > self._started + 1:
            line = f"[{'#' * int(24 * float(fraction)):24}] {float(fraction):4.0%}  {label}"[:79]
            self._width = max(self._width, len(line))
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


class Command:
    """One at a time runs in a process. Leaving the `with` block stops it."""

    def __init__(self, words: Sequence[object]) -> None:
        self._words = words
        self._end: list[str] = []
        self.answer: Sequence[object] | None = None

    def __enter__(self) -> Command:
        global _owner
        if _owner == threading.get_ident():
            raise InputError(
                "lastbit cannot be called from a function that it is checking, or while it records"
            )
        self._library = library()
        _turn.acquire()
        _owner = threading.get_ident()
        self._library.lastbit_start(os.fsencode(program()), _encoded(self._words))
        return self

    def questions(self) -> Iterator[list[str]]:
        """Set `answer` after each."""
        progress = _Progress()
        try:
            while not self._end:
                answer, self.answer = self.answer, None
                text = self._library.lastbit_next(None if answer is None else _encoded(answer))
                question = text.decode(errors="surrogateescape").split(_SEPARATOR)
                if question[0] == "end":
                    self._end = question[1:]
                elif question[0] == "progress":
                    progress.show(*question[1:])
                    self.answer = ["ok"]
                elif text:
                    yield question
        finally:
            progress.clear()

    def __exit__(self, *_: object) -> None:
        global _owner
        self._library.lastbit_stop()
        self.answer = None
        while not self._end:
            # It may still be using this process's arrays, so another Ctrl-C must not free them.
            try:
                list(self.questions())
            except KeyboardInterrupt:
                continue
        self._library.lastbit_next(b"ok")
        _owner = None
        _turn.release()

    def report(self) -> Report:
        kind, *fields = self._end
        if kind != "report":
            raise (InputError if kind == "refused" else Unavailable)(fields[0])
        return Report(int(fields[0]), fields[1], fields[2])


def run(words: Sequence[object], answers: Answers | None = None) -> Report:
    from ._answers import Answers

    answers = answers or Answers()
    with Command(words) as command:
        for question in command.questions():
            command.answer = answers.to(question)
    return command.report()


def be_worker() -> None:
    """The engine ends the process."""
    run(["--as-worker"])


def main() -> None:
    """The wheel's command."""
    import signal

    share_surroundings()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program(), ["lastbit", *sys.argv[1:]])
