"""The presets: for each task, a component's settings and an optimizer."""

import copy
from typing import Any

from ..errors import LrfrError
from ..pipeline.defaults import FULL_RANK, adam, cp, misc, tensor_sum
from .tasks import ATTACHMENT, RELATION, SENSE, Task

PRESETS = ("fast", "accurate", "paper")
DEFAULT_ENCODER = "FacebookAI/roberta-base"
OWN_TRANSFORMER = "pipeline"

_FOR_CONTEXT = {"unigrams": cp(128), "ngrams": cp(64), "vector_dropout": 0.3}
# The paper's rate is 0.05 throughout. Its relation templates sum long bags of words, and with
# batches that rate overshoots.
_PAPER_RATES = {RELATION.name: 0.015, ATTACHMENT.name: 0.05, SENSE.name: 0.05}


def tucker(**settings: Any) -> dict[str, Any]:
    return {"@architectures": "spacy_lrfr.Tucker.v1", **settings}


def _paper(templates: str, unigrams: dict[str, Any], **settings: Any) -> dict[str, Any]:
    model = tensor_sum(FULL_RANK, unigrams, cp(200), l2=0.005)
    plain = {"traits": [], "margin": 0.0}
    return {"model": model, "templates": {"preset": misc(templates)}, **plain, **settings}


_PAPER = {
    RELATION.name: _paper(
        "PaperRelationTemplates",
        tucker(property_rank=20, learn_labels=False),
        factor_labels=False,
    ),
    ATTACHMENT.name: _paper(
        "PaperAttachmentTemplates",
        tucker(property_rank=50, word_rank=100),
        lexicons={
            "wordnet": misc("WordNet", required=True),
            "verbnet": misc("VerbNet", required=True),
        },
        candidates=misc("NearbyHeads", left=10, right=0, parser=False),
    ),
    SENSE.name: _paper(
        "PaperSenseTemplates",
        tucker(property_rank=20, word_rank=100, learn_labels=False),
        lexicons={"wordnet": None},
        label_separator=None,
    ),
}


def context(encoder: str) -> dict[str, Any]:
    if encoder == OWN_TRANSFORMER:
        return misc("PipelineTransformer", length=2.0)
    return misc("Encoder", name=encoder, layers=[6, 8], length=2.0)


def preset_like(task: Task, component: dict[str, Any]) -> str:
    """The preset that a saved component's settings go back to."""
    templates = component["templates"].get("preset") or {}
    if templates.get("@misc") == _PAPER[task.name]["templates"]["preset"]["@misc"]:
        return "paper"
    return "accurate" if component["context"] else "fast"


def preset(task: Task, name: str, encoder: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The component's config block, and the optimizer's."""
    if name not in PRESETS:
        raise LrfrError(f"Unknown preset '{name}'. Choose from: {', '.join(PRESETS)}.")
    if encoder is not None and name != "accurate":
        raise LrfrError("--encoder belongs to --preset accurate.")
    component = {"factory": task.factory, **task.defaults}
    optimizer = {"@optimizers": "Adam.v1", **adam(task.name)}
    if name == "paper":
        component |= _PAPER[task.name]
        optimizer = {"@optimizers": "spacy_lrfr.AdaGrad.v1", "learn_rate": _PAPER_RATES[task.name]}
    elif name == "accurate":
        component["context"] = context(encoder or DEFAULT_ENCODER)
        component["model"] = component["model"] | _FOR_CONTEXT
    return copy.deepcopy((component, optimizer))
