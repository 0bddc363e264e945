import dataclasses
import html
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import lastbit


def test_a_report_raises_shows_and_saves_itself(tmp_path):
    report = lastbit.check(lambda x: np.abs(x), "neg.f16", html=tmp_path / "page.html")
    with pytest.raises(AssertionError, match="Example: +0x0") as raised:
        report.raise_for_failure()
    assert pickle.loads(pickle.dumps(raised.value)).report.status == 1
    assert "python:&lt;lambda&gt;" in report.html
    assert html.escape(report.html) in report._repr_html_()
    assert (tmp_path / "page.html").read_text() == report.html


def test_the_types_have_every_field_of_these_commands():
    fields = (Path(__file__).parents[2] / "reports/json/fields.h").read_text()
    typed = {one.name for one in dataclasses.fields(lastbit.Result)}
    for kind in (
        "Result",
        "SweepDetails",
        "FunctionDetails",
        "ComparisonDetails",
        "SumDetails",
        "ExplainDetails",
    ):
        names = re.search(rf"LASTBIT_FIELDS\({kind},([^)]*)\)", fields)[1].replace(",", " ").split()
        assert set(names) - typed <= {"matrix"}


TESTS = """
import numpy as np, lastbit
def test_held(lastbit_baseline): lastbit_baseline(lastbit.check(lambda x: np.abs(x) * {}, "neg.f16"))
def test_asserted(): assert lastbit.check(np.abs, "neg.f16").results[0].verdict == "pass"
"""


def test_pytest_shows_the_finding_and_holds_a_baseline(pytester):
    def run(factor, *options):
        pytester.makepyfile(test_one=TESTS.format(factor))
        return pytester.runpytest_subprocess("-q", *options)

    missing = run(1)
    missing.assert_outcomes(failed=2)
    missing.stdout.fnmatch_lines(["*--lastbit-accept*", "*- lastbit -*", "*Example:*"])
    run(1, "--lastbit-accept", "-k", "held").assert_outcomes(passed=1, deselected=1)
    run(1, "-k", "held").assert_outcomes(passed=1, deselected=1)
    run(2.0, "-k", "held").assert_outcomes(failed=1, deselected=1)
