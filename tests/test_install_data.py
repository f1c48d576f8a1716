"""The script that `make` gets pipelines with, against a stand-in for the conda client."""

import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "install_data.py"


@pytest.mark.parametrize("place", [".", "site-packages", "lib/python3.11/site-packages"])
def test_a_pipeline_is_found_wherever_the_client_unpacks_it(place, tmp_path, monkeypatch):
    def unpack(command, check):
        assert command[-1] == "spacy-model-xx_toy"
        folder = Path(command[command.index("--prefix") + 1], place)
        for name in ("xx_toy/xx_toy-1.0", "xx_toy-1.0.dist-info"):
            (folder / name).mkdir(parents=True)

    script = runpy.run_path(str(SCRIPT))
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("subprocess.run", unpack)
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(tmp_path))
    script["install_pipelines"](["xx_toy"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["xx_toy", "xx_toy-1.0.dist-info"]
