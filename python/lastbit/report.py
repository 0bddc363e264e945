"""What every call returns: the JSON of docs/json.md, with types."""

from __future__ import annotations

import dataclasses
import functools
import html
import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

Verdict = Literal["pass", "allowed", "unavailable", "inconclusive", "fail"]
_Record = TypeVar("_Record")


class InputError(ValueError):
    """The arguments are at fault. The message names options as the command line has them."""


class Unavailable(RuntimeError):
    """This machine lacks something that the call needs."""


class Failure(AssertionError):
    """A report that failed, or was not decided."""

    def __init__(self, report: Report) -> None:
        super().__init__(f"lastbit: {'failed' if report.status == 1 else 'not decided'}\n\n{report}")
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return Failure, (self.report,)


@dataclass(frozen=True)
class Witness:
    inputs: list[str] = field(default_factory=list)
    got: str | None = None
    expected: str | None = None
    text: str = ""


@dataclass(frozen=True)
class Cause:
    kind: str
    basis: Literal["removed", "replayed", "matched", "static"] | None = None
    proof: dict[str, Any] | None = None
    count: int | None = None
    detail: str = ""
    location: str | None = None
    remedy: str | None = None
    allowed_by: str | None = None
    witness: Witness | None = None
    flags: str | None = None
    other_locations: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Accumulator:
    format: str | None = None
    precision: int | None = None
    precisions: list[int] = field(default_factory=list)
    rounding: str | None = None
    factors: str | None = None
    fused: bool | None = None
    products: int | None = None
    fraction_bits: int | None = None
    cut: str | None = None
    least_exponent: float | None = None
    promoted_every: int | None = None
    promoted_to: str | None = None
    parts: str | None = None
    traits: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Result:
    """A field that does not apply is None, or an empty list."""

    id: str
    verdict: Verdict
    summary: str = ""
    subject: str | None = None
    against: str | None = None
    target: str | None = None
    inputs: str | None = None
    range: list[str] = field(default_factory=list)
    format: str | None = None
    evidence: Literal["measured", "modelled", "static"] | None = None
    checked: int | None = None
    exhaustive: bool | None = None
    mismatches: int | None = None
    behaviour: str | None = None
    digest: str | None = None
    causes: list[Cause] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    compiler: str | None = None
    flags: str | None = None
    flag_set: str | None = None
    lane: int | None = None
    lanes: int | None = None
    incidental: bool | None = None
    change: str | None = None
    # Of a cast, a function or a comparison.
    regions: list[dict[str, Any]] = field(default_factory=list)
    max_ulp: float | None = None
    max_steps: int | None = None
    max_abs_error: float | None = None
    max_rel_error: float | None = None
    worst: Witness | None = None
    correctly_rounded: float | None = None
    bound: str | None = None
    by_mpfr: int | None = None
    holds: list[str] = field(default_factory=list)
    specials: list[Witness] = field(default_factory=list)
    binades: list[dict[str, Any]] = field(default_factory=list)
    differing: int | None = None
    against_build: str | None = None
    # Of a sum.
    terms: int | None = None
    order: str | None = None
    against_order: str | None = None
    accumulator: Accumulator | None = None
    confirmed: int | None = None
    bound_used: float | None = None
    # Of explain.
    got: str | None = None
    exact: str | None = None
    steps: int | None = None
    closest: bool | None = None
    matches: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    pin: str | None = None
    # Of invariance, diff and a recording.
    boundaries: list[int] = field(default_factory=list)
    kernel: str | None = None
    location: str | None = None
    module: str | None = None
    op: str | None = None
    phase: str | None = None
    step: int | None = None
    stack: list[str] = field(default_factory=list)
    relative_error: float | None = None
    estimated: bool | None = None
    first: int | None = None
    runs: int | None = None
    distinct: int | None = None
    reaches_host: bool | None = None
    launches: int | None = None
    echoes: int | None = None
    blind_spots: list[str] = field(default_factory=list)
    modules: list[dict[str, Any]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Result {self.verdict} {self.subject or self.id}: {self.summary}>"


_PARTS: dict[str, type] = {
    "causes": Cause,
    "accumulator": Accumulator,
    **dict.fromkeys(("witness", "witnesses", "worst", "specials"), Witness),
}


def _record(kind: type[_Record], fields: dict[str, Any]) -> _Record:
    def part(name: str, value: Any) -> Any:
        if name not in _PARTS:
            return value
        return [part(name, one) for one in value] if isinstance(value, list) else _record(_PARTS[name], value)

    known = {one.name for one in dataclasses.fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: part(name, value) for name, value in fields.items() if name in known})


class Report:
    """It is true if the command would exit with 0, and prints as the command would."""

    # For the pytest plugin: `assert lastbit.check(...)` leaves no variable that holds it.
    failed_lately: ClassVar[Report | None] = None

    def __init__(self, status: int, json_text: str, text: str) -> None:
        self.status = status
        self._json_text = json_text
        self._text = text
        self.json: dict[str, Any] = json.loads(json_text)
        self.results = [_record(Result, one) for one in self.json.get("results", [])]
        self.changes = [_record(Result, one) for one in self.json.get("changes", [])]
        self.warnings: list[str] = self.json.get("warnings", [])
        if status != 0:
            Report.failed_lately = self

    def __bool__(self) -> bool:
        return self.status == 0

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text

    def raise_for_failure(self) -> None:
        """Raises `Failure` if a result failed, or could not be decided."""
        __tracebackhide__ = True  # noqa: F841
        if not self:
            raise Failure(self)

    def save(self, file: str | os.PathLike[str]) -> None:
        """As a page for .html, as JUnit for .xml, and otherwise as JSON."""
        option = {".html": "--html", ".xml": "--junit"}.get(Path(file).suffix, "--json")
        self._again(option, os.fspath(file))

    def compared_with(self, baseline: str | os.PathLike[str]) -> Report:
        """The same results, which now fail only where they have changed."""
        return self._again("--baseline", os.fspath(baseline))

    def _again(self, *options: str) -> Report:
        from . import _engine

        with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
            file.write(self._json_text)
            file.flush()
            return _engine.run(["report", *options, file.name])

    @functools.cached_property
    def html(self) -> str:
        """One self-contained page."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "report.html"))
            return Path(folder, "report.html").read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        # In a frame, the page's style stays out of the notebook's.
        style = "width: 100%; height: 36em; border: 0; resize: vertical"
        return f'<iframe sandbox title="lastbit" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
