"""Each real export trains with one command and evaluates with another."""

import json

import pytest
from command_line import lrfr

CHEAPLY = ["--pipeline", "en_core_web_md", "--mentions", "given", "--set", "training.max_steps=100"]


@pytest.mark.parametrize("name", ["brat_materials", "brat_tutorial", "label_studio", "prodigy"])
def test_a_real_export_trains_and_evaluates(real_data, tmp_path, name):
    export, model, page = real_data / "exports" / name, tmp_path / "model", tmp_path / "report.html"
    lrfr("train", "relation", export, "--output", model, *CHEAPLY)
    scores = json.loads(lrfr("evaluate", model, export, "--json", "--report", page))
    # On the training data, so this shows only that the export's relations were learnt.
    assert scores["score"] > 0.25
    assert f'id="score">{100 * scores["score"]:.1f}<' in page.read_text("utf-8")
