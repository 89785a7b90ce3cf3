import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests import support

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "reviewer", "indexer", "retrieval", "kb")


def test_a_wheel_installed_elsewhere_does_the_main_job(billing, serve, tmp_path, monkeypatch):
    environment = tmp_path / "environment"
    venv.create(environment)
    libraries = next(environment.glob("lib/*/site-packages"))
    # This lends our libraries, but not our editable knockon: a folder named in a .pth has its own .pth files ignored.
    (libraries / "lent.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    install = ["-m", "pip", "install", "--no-deps", "--no-index", "--ignore-installed", *tmp_path.glob("*.whl")]
    subprocess.run([environment / "bin/python", *install], cwd=tmp_path, check=True)
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*.*") if "__pycache__" not in path.parts]
    assert [path for path in files if not (libraries / path.relative_to(ROOT)).exists()] == []

    monkeypatch.setattr(support, "KNOCKON", str(environment / "bin/knockon"))
    review = json.loads(billing.knockon("review", "rename", "--format", "json").stdout)
    assert review["findings"][0]["verdict"] == "breaks"
    server = serve(billing)
    answer = server.ask("In which currency are amounts stored?")
    assert (answer["citations"][0]["path"], answer["degraded"]) == ("README.md", [])
    assert "knockon" in server.http.get("/").raise_for_status().text
