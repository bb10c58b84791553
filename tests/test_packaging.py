"""The wheel works with no checkout beside it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_its_migrations_samples_and_page(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    assert (site / "jointdb/py.typed").exists()

    def python(*words):
        environment = {**os.environ, "PYTHONPATH": str(site), "JOINTDB_DB": "models.duckdb"}
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import jointdb; print(jointdb.__file__)").startswith(str(site))
    for line in ("example cold", "load ./cold", "report cold -o cold.html"):
        python("-m", "jointdb", *line.split())
    answer = python("-m", "jointdb", "query", "cold", "Cold", "-g", "Sneezed=Yes", "--format", "json")
    assert json.loads(answer)["rows"][1]["p"] == pytest.approx(86 / 113)
