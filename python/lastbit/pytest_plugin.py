"""For pytest: a failing test shows its reports in full, and a fixture holds a report to its baseline."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from .report import Failure, Report


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--lastbit-accept", action="store_true", help="write each lastbit_baseline from this run"
    )


@pytest.fixture
def lastbit_baseline(request: pytest.FixtureRequest) -> Callable[[Report], None]:
    """Call it with a report. The test fails if any bit differs from the accepted run's, right or wrong."""
    numbers = itertools.count(1)

    def hold(report: Report) -> None:
        __tracebackhide__ = True  # noqa: F841
        name = re.sub(
            r"[^\w.-]",
            lambda match: f"%{ord(match[0]):02x}",
            request.node.nodeid.partition("::")[2].replace("::", "."),
        )
        number = next(numbers)
        file = Path(
            request.path.parent, "baselines", request.path.stem, f"{name}{f'+{number}' * (number > 1)}.json"
        )
        if request.config.getoption("--lastbit-accept"):
            file.parent.mkdir(parents=True, exist_ok=True)
            report.save(file)
        if not file.exists():
            pytest.fail(
                f"there is no baseline {file}; run pytest --lastbit-accept\n\n{report}", pytrace=False
            )
        report.compared_with(file).raise_for_failure()

    return hold


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    call: pytest.CallInfo[Any],
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    outcome = yield
    failed, Report.failed_lately = Report.failed_lately, None
    if failed is not None and outcome.failed and call.excinfo and not call.excinfo.errisinstance(Failure):
        outcome.sections.append(("lastbit", str(failed)))
    return outcome
