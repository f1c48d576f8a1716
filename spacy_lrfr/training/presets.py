"""The presets: each one's component settings and schedule, and what it keeps of the base."""

import copy
import math
from dataclasses import dataclass

from ..errors import LrfrError
from ..tasks.blocks import Block, adam, cp, misc
from ..tasks.catalogue import OWN_RECOGNISER
from ..tasks.interfaces import TaskSpec

OWN_TRANSFORMER = "pipeline"  # as an encoder's name: the base pipeline's transformer
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TUNED = "spacy_lrfr.TunedTransformer.v1"
_FUSED = "spacy_lrfr.FusedAdamW.v1"
_PIPELINE_CONTEXT = misc("PipelineTransformer", length=2.0)
_PARSER_TRAITS = {"tag", "dep", "entity"}
_SCHEDULE = {"max_steps": 1000, "eval_frequency": 200, "patience": 400}
# A learnt layer goes on improving for longer than a small dev set can show.
_LAYER_SCHEDULE = {"max_steps": 1500, "eval_frequency": 500, "patience": 0}
_TUNING = {"rate": 0.1, "length": 4.0}
_TUNED_DROPOUT = {"vector_dropout": 0.1, "trait_dropout": 0.0, "feature_dropout": 0.1}
_TUNING_BATCH = 250  # words
_PASSES, _FEWEST_BATCHES, _USUAL_BATCHES, _FEWEST_STEPS = 10, 10, 110, 400


@dataclass(frozen=True)
class Preset:
    """A named way to train any task.

    settings: which of the task's own sets of component settings it starts from.
    encoder: the default of --encoder, or None where the preset takes no encoder.
    keeps_parser: whether the base pipeline keeps its tagger, parser and NER.
    keeps_vectors: whether it keeps its static vectors.
    adagrad: whether to train as the paper does, rather than with Adam.
    tunes: whether the encoder is fine-tuned, and takes the place of all other inputs.
    """

    settings: str
    encoder: str | None = None
    keeps_parser: bool = True
    keeps_vectors: bool = True
    adagrad: bool = False
    tunes: bool = False


PRESETS = {
    "light": Preset("fast", keeps_parser=False),
    "fast": Preset("fast"),
    "tuned": Preset("tuned", ENGLISH_ENCODER, keeps_parser=False, keeps_vectors=False, tunes=True),
    "accurate": Preset("accurate", encoder="FacebookAI/roberta-base"),
    "paper": Preset("paper", adagrad=True),
}


def check_preset(task: TaskSpec, name: str, encoder: object) -> None:
    """Refuse a preset that does not go with the task or the encoder."""
    preset = PRESETS[name]
    if encoder is not None and preset.encoder is None:
        takers = [f"--preset {other}" for other in PRESETS if PRESETS[other].encoder]
        raise LrfrError(f"--encoder belongs to {' or '.join(takers)}.")
    if preset.adagrad and preset.settings not in task.presets.changes:
        raise LrfrError(f"The papers have no model of {task.name}. Use --preset fast.")
    if task.needs_parser and not keeps_parser(task, name):
        raise LrfrError(f"--preset {name} has no parser, which {task.name} needs.")
    if preset.tunes and encoder == OWN_TRANSFORMER:
        raise LrfrError("--encoder pipeline reads a frozen transformer. Use --preset accurate.")


def keeps_parser(task: TaskSpec, name: str) -> bool:
    """Whether the base pipeline keeps its tagger, parser and NER."""
    return PRESETS[name].keeps_parser or PRESETS[name].tunes and task.needs_parser


def component_block(
    task: TaskSpec, name: str, encoder: str | None = None, *, recogniser: bool = False
) -> Block:
    """The config block of a new component.

    task: what the component does.
    name: the preset's name.
    encoder: a transformer's name or folder, in place of the preset's.
    recogniser: whether the component also learns to find its mentions.
    """
    preset, changes = PRESETS[name], task.presets.changes
    block = {"factory": task.factory, **task.presets.defaults, **changes.get(preset.settings, {})}
    if recogniser:
        block |= OWN_RECOGNISER
    encoder = encoder or preset.encoder
    if preset.tunes:
        block = _over_tuned_encoder(block, str(encoder))
    elif encoder == OWN_TRANSFORMER:
        block["context"] = _PIPELINE_CONTEXT
    elif encoder is not None:
        block["context"] = misc(
            "Encoder", name=encoder, layers=[6, 8], length=2.0, precision="auto"
        )
    block = copy.deepcopy(block)
    if not keeps_parser(task, name):
        block["require_parse"] = False
        for reader in _readers(block):
            reader["traits"] = [trait for trait in reader["traits"] if trait not in _PARSER_TRAITS]
    return block


def _over_tuned_encoder(block: Block, encoder: str) -> Block:
    block = copy.deepcopy(block)
    block["context"] = {"@architectures": _TUNED, "name": encoder, **_TUNING}
    block |= {"layer": None, "lexicons": {"wordnet": None}, "stock_ner": False}
    block["traits"] = [trait for trait in block["traits"] if trait in _PARSER_TRAITS]
    block["model"] |= {"unigrams": cp(192), "ngrams": cp(128)}
    for each in filter(None, (block, block.get("recogniser"))):
        each["model"] |= {"reads_vectors": False, "averaging": 0.0, **_TUNED_DROPOUT}
        # A table that learnt as quickly as usual would fit the data before the encoder could.
        if "scale" in (table := each["model"]["word_free"]):
            table["scale"] = round(table["scale"] / 7, 2)
    return block


def _tuning_schedule(words: int) -> Block:
    """Ten passes over a usual corpus, more over a tiny one, and fewer over a huge one."""
    batches = max(round(words / _TUNING_BATCH), _FEWEST_BATCHES)
    passes = _PASSES * min(1, _USUAL_BATCHES / batches) ** (2 / 3)
    steps = max(round(passes * batches), batches, _FEWEST_STEPS)
    rate = {
        "@schedules": "spacy_lrfr.RiseAndFall.v1",
        "peak": 0.002,
        "steps": "${training.max_steps}",
    }
    # The first steps' huge gradients would otherwise hold Adam back for the whole run.
    steadying = {"grad_clip": 1.0, "beta2": 0.98}
    return {
        "optimizer": {"@optimizers": _FUSED, "learn_rate": rate, "L2": 0.05, **steadying},
        "batcher": {
            "@batchers": "spacy_lrfr.FixedBatches.v1",
            "batches": _FEWEST_BATCHES,
            "max_words": _TUNING_BATCH,
            "by_length": True,
        },
        "dropout": 0.0,
        "max_steps": steps,
        "eval_frequency": math.ceil(steps / 4),
        "patience": 0,
    }


def training_block(task: TaskSpec, name: str, component: Block, words: int) -> Block:
    """The optimizer, batches and schedule, as entries of a config's [training] block.

    task: what the component does.
    name: the preset's name.
    component: the component's config block.
    words: the size of the training data.
    """
    preset = PRESETS[name]
    if preset.tunes:
        return _tuning_schedule(words)
    optimizer = {"@optimizers": "Adam.v1", **adam(task.presets.weight_decay)}
    if preset.adagrad:
        optimizer = {"@optimizers": "spacy_lrfr.AdaGrad.v1", "learn_rate": task.presets.paper_rate}
    block = {
        "optimizer": optimizer,
        "batcher": {"@batchers": "spacy_lrfr.FixedBatches.v1", "batches": 50},
        "dropout": 0.0,
        **(_LAYER_SCHEDULE if component.get("layer") else _SCHEDULE),
    }
    return copy.deepcopy(block)


def extending_block() -> Block:
    """The same for a run that teaches a saved model a few labels, whatever its preset."""
    return {
        "optimizer": {"@optimizers": "Adam.v1", **adam(0.1)},
        "batcher": {"@batchers": "spacy_lrfr.FixedBatches.v1", "batches": 50},
        **{"max_steps": 400, "eval_frequency": 400, "patience": 0},
    }


def preset_of(task: TaskSpec, component: Block) -> str:
    """The name of the preset that a saved component's settings go back to."""
    templates, paper = component["templates"].get("preset") or {}, task.presets.changes.get("paper")
    if paper and templates.get("@misc") == paper["templates"]["preset"]["@misc"]:
        return "paper"
    if component["context"]:
        return "tuned" if is_tuned(component) else "accurate"
    traits = {trait for reader in _readers(component) for trait in reader["traits"]}
    return "fast" if component["require_parse"] or traits & _PARSER_TRAITS else "light"


def is_tuned(component: Block) -> bool:
    """Whether a component holds a fine-tuned encoder."""
    return (component.get("context") or {}).get("@architectures") == _TUNED


def reads_own_transformer(component: Block) -> bool:
    """Whether a component's vectors come from the base pipeline's transformer."""
    return (component["context"] or {}).get("@misc") == _PIPELINE_CONTEXT["@misc"]


def _readers(component: Block) -> list[Block]:
    return [block for block in (component, component.get("layer")) if block]
