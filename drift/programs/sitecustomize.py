"""Applies one of lastbit's experiments to a Python program, without a change to its source.

Python imports this module when it starts, as lastbit puts its folder on PYTHONPATH for those runs alone.
LASTBIT_SETTINGS names the experiments. Each line of the program that one of them changes is added to the file
LASTBIT_SETTINGS_LOG.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import itertools
import os
import random
import sys
import time
from collections.abc import Callable, Sequence
from types import FrameType, ModuleType
from typing import Any

_LIBRARY_MARKS = ("site-packages", "dist-packages", os.path.dirname(os.__file__), "<frozen", __file__)
_logged: set[str] = set()


def _is_programs(frame: FrameType) -> bool:
    return not any(mark in frame.f_code.co_filename for mark in _LIBRARY_MARKS)


def _log_caller(setting: str) -> bool:
    """Whether the program itself called the function that calls this."""
    frame = sys._getframe(2)
    if not _is_programs(frame):
        return False
    line = f"{setting} {frame.f_code.co_filename}:{frame.f_lineno}\n"
    if line not in _logged:
        _logged.add(line)
        with open(os.environ["LASTBIT_SETTINGS_LOG"], "a") as log:
            log.write(line)
    return True


class _AfterImport:
    """Calls a function on a module once the program has imported it."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[Any], object]]] = {}

    def add(self, name: str, action: Callable[[Any], object]) -> None:
        self.waiting.setdefault(name, []).append(action)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path, target) if name in self.waiting else None
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            actions = self.waiting[name]

            class Loader(importlib.machinery.SourceFileLoader):
                def exec_module(self, module: ModuleType) -> None:
                    super().exec_module(module)
                    for action in actions:
                        action(module)

            spec.loader = Loader(name, spec.loader.path)
        return spec


def _seeded(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with a fixed seed where it is given none."""
    seeds = itertools.count()

    def call(*given: Any, **named: Any) -> Any:
        if all(value is None for value in (*given, *named.values())):
            _log_caller("seeds")
            return function(next(seeds))
        return function(*given, **named)

    return call


def _seed_numpy(module: Any) -> None:
    module.seed(0)
    module.bit_generator.randbits = random.Random(0).getrandbits
    module.seed = _seeded(module.seed)
    module.default_rng = _seeded(module.default_rng)


def _seed_torch(torch: Any) -> None:
    torch.manual_seed(0)
    torch.seed = _seeded(lambda seed: torch.manual_seed(seed).initial_seed())
    torch.cuda.seed = _seeded(torch.cuda.manual_seed)
    torch.cuda.seed_all = _seeded(torch.cuda.manual_seed_all)


def _seed_cupy(module: Any) -> None:
    module.seed = _seeded(module.seed)
    module.default_rng = _seeded(module.default_rng)


def _fix_seeds(imports: _AfterImport) -> None:
    random.seed(0)
    random.seed = _seeded(random.seed)
    os.environ.setdefault("CUPY_SEED", "0")
    imports.add("numpy.random", _seed_numpy)
    imports.add("torch", _seed_torch)
    imports.add("cupy.random", _seed_cupy)


def _fix_clock() -> None:
    """Starts at LASTBIT_SETTINGS_TIME, which is about now, as a program may delete files by their age.

    It advances by a millisecond at each reading, and by each sleep. Libraries keep the real clock.
    """
    now = int(os.environ["LASTBIT_SETTINGS_TIME"]) * 10**9
    real_sleep = time.sleep

    def fixed(real: Callable[[], float], is_in_nanoseconds: bool) -> Callable[[], float]:
        def read() -> float:
            nonlocal now
            if not _log_caller("clock"):
                return real()
            now += 10**6
            return now if is_in_nanoseconds else now / 1e9

        return read

    def sleep(seconds: Any) -> None:
        nonlocal now
        real_sleep(seconds)
        if _is_programs(sys._getframe(1)):
            now += int(seconds * 1e9)

    for clock in ("time", "perf_counter", "monotonic"):
        for name in (clock, clock + "_ns"):
            setattr(time, name, fixed(getattr(time, name), name != clock))
    vars(time)["sleep"] = sleep


def _run_programs_own() -> None:
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def _apply(settings: list[str]) -> None:
    imports = _AfterImport()
    sys.meta_path.insert(0, imports)
    if "seeds" in settings:
        _fix_seeds(imports)
    if "clock" in settings:
        _fix_clock()
    if "torch" in settings:
        imports.add("torch", lambda torch: torch.use_deterministic_algorithms(True))
    _run_programs_own()


_apply(os.environ.get("LASTBIT_SETTINGS", "").split())
