"""The tests run on each framework and device that this machine has, and skip the rest."""

import json
import os
import subprocess
import sys

import pytest

pytest_plugins = ["pytester"]
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def need_gpu():
    if not os.path.exists("/dev/nvidiactl"):
        assert os.environ.get("LASTBIT_REQUIRE") != "gpu"
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture
def gpu():
    need_gpu()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture
def command(tmp_path):
    """Runs the command in a folder that holds these files, and gives its status, results and errors."""

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        words = line.split()
        ran = subprocess.run(
            [sys.executable, "-m", "lastbit", words[0], "--json", "-", *words[1:]],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return ran.returncode, json.loads(ran.stdout)["results"] if ran.stdout else [], ran.stderr

    return run
