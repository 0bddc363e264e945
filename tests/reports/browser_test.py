"""Opens a page with every kind of result in Chromium, light and dark, and reads the same report's JUnit.

Usage: browser_test.py BUILD_FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import sync_playwright

HOSTILE = '</td><img src=x onerror="document.title=1"><script>document.title=1</script>]]>&amp;'
TEXT_FIELDS = {
    "subject",
    "summary",
    "detail",
    "remedy",
    "location",
    "kernel",
    "matrix",
    "text",
    "device",
    "command",
}

# The least contrast between any visible text and what lies behind it, as WCAG 2 defines it.
LEAST_CONTRAST = """() => {
  const channels = colour => colour.match(/[\\d.]+/g).map(Number);
  const luminance = colour => channels(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return channels(colour)[3] === 0 ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll('*')]
    .filter(e => e.tagName != 'title' && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => {
      const style = getComputedStyle(e);
      const ratio = luminance(e.tagName == 'text' ? style.fill : style.color) / luminance(behind(e));
      return Math.max(ratio, 1 / ratio);
    }));
}"""


def lastbit(*arguments):
    ran = subprocess.run(
        [Path(sys.argv[1], "lastbit"), *arguments], capture_output=True, text=True, check=False
    )
    assert ran.returncode in (0, 1), ran.stderr


def spoiled(value, key=None):
    if isinstance(value, dict):
        return {name: spoiled(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [spoiled(item, key) for item in value]
    return value + HOSTILE + "\x1b" if key in TEXT_FIELDS else value


def make_reports(folder):
    samples = Path("tests/reports/samples")
    recordings = [f"tests/drift/samples/atomic-{i}.rec.gz" for i in (1, 2)]
    lastbit("diff", *recordings, "--json", folder / "diff.json")
    stored = [
        samples / f"schema-1-{name}.json" for name in ("merged", "check", "explain", "inspect", "solve")
    ]
    everything = ["reports/baselines/h100.json", folder / "diff.json", *stored]
    lastbit("report", *everything, "--json", folder / "all.json", "--html", folder / "all.html")
    report = json.loads((folder / "all.json").read_text())
    (folder / "hostile.json").write_text(json.dumps(spoiled(report)))
    lastbit(
        "report",
        folder / "hostile.json",
        "--html",
        folder / "hostile.html",
        "--junit",
        folder / "hostile.xml",
    )
    return report["results"]


def check_junit(path, results):
    suites = ElementTree.parse(path).getroot()
    assert len(suites.findall("*/testcase")) == int(suites.get("tests")) == len(results)
    failures = suites.findall("*/testcase/failure")
    assert len(failures) == sum(result["verdict"] == "fail" for result in results) > 0
    assert all(HOSTILE in failure.get("message") for failure in failures)


def check_page(page, results):
    sections = page.locator("section").evaluate_all("all => all.map(e => e.id)")
    assert sections == ["findings", "matrix", "map", "errors", "sums", "reproducibility", "launch"], sections
    assert page.locator(".finding").first.locator(".badge").inner_text() == "fail"
    assert page.locator(".finding.fail").count() == sum(result["verdict"] == "fail" for result in results)
    assert page.locator(".cell").count() == len(results)
    for mark in (
        "#map rect.fail, #map rect.allowed",
        "#errors rect.error",
        "#launch rect.fail",
        ".witness td .exponent",
    ):
        box = page.locator(mark).first.bounding_box()
        assert box["width"] >= 1 and box["height"] >= 1, mark
    # A cell leads to its finding, even one that is folded away.
    cell = page.locator("#reproducibility a.cell").first
    cell.click()
    assert page.locator(cell.get_attribute("href")).is_visible()
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open = true)")
    assert page.evaluate(LEAST_CONTRAST) >= 4.5
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def main():
    chromium = shutil.which("chromium")
    if not chromium:
        print("needs Chromium")
        sys.exit(77)
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        results = make_reports(folder)
        check_junit(folder / "hostile.xml", results)
        browser = playwright.chromium.launch(executable_path=chromium)
        for scheme in ("light", "dark"):
            page = browser.new_page(color_scheme=scheme, offline=True)
            requests, complaints = [], []
            page.on("request", lambda request, requests=requests: requests.append(request.url))
            page.on("console", lambda message, complaints=complaints: complaints.append(message.text))
            page.goto((folder / "all.html").as_uri())
            red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
            assert (red > 200) == (scheme == "light")
            check_page(page, results)
            page.goto((folder / "hostile.html").as_uri())
            assert page.locator("img, script").count() == 0
            assert HOSTILE in page.title() and HOSTILE in page.locator(".finding").first.inner_text()
            assert len(requests) == 2 and not complaints, (requests, complaints)


main()
