"""All that is here only so that what earlier releases saved still opens.

Format 1 had spaCy's own recognisers. Format 2 added ours, the BiLSTM, rules, entities and a
checksum of the `cfg`. Format 3 has a part for each encoder, and every setting as it stood then.
"""

from collections.abc import Mapping
from typing import Any

import safetensors.numpy
import srsly
from spacy.language import Language
from spacy.util import registry

from ..engine.templates import Templates
from ..features.arrays import Array
from .layout import PARAGRAPHS, LayoutHider

_FORMAT_1_PARTS = {"model", "tables", "vectors"}
# Default templates that have a newer version. A component made with the defaults can still load a
# model that was trained with the older one.
_EARLIER_TEMPLATES = {"spacy_lrfr.FastRelationTemplates.v2": "spacy_lrfr.FastRelationTemplates.v1"}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays whose names start with the prefix and a dot, by the rest of their names."""
    names = (name for name in arrays if name.startswith(f"{prefix}."))
    return {name.partition(".")[2]: arrays[name] for name in names}


def cfg_of_format_1(cfg: dict[str, Any]) -> dict[str, Any]:
    """It had no checksum of the cfg itself, and kept all that was learnt in one table."""
    if set(cfg["checksums"]) != _FORMAT_1_PARTS:
        raise ValueError("The cfg lists other parts.")
    learnt = dict(cfg["learnt"])
    source, given = None, None
    if learnt:  # an untrained component has learnt nothing
        source = learnt.pop("source")
        given = {name: float(learnt.pop(name)) for name in ("temperature", "offset")}
        given["threshold"] = float(learnt.pop("threshold", 0.0))
        if given["temperature"] <= 0 or not 0 <= given["threshold"] <= 1:
            raise ValueError("The calibration is out of range.")
    settings = {**cfg["settings"], "layer": None, "recogniser": False}
    model = {"inventory": learnt, "given": given, "found": None, "templates": {}, "products": {}}
    return cfg | {"settings": settings, "source": source, "learnt": model, "encoder": None}


def with_encoder_parts(cfg: Mapping[str, Any], parts: dict[str, bytes]) -> dict[str, bytes]:
    """Formats 1 and 2 kept an encoder's tables among the component's."""
    layer = parts.pop("layer", None)
    if "tables" not in parts or not (layer is not None or cfg["settings"].get("context")):
        return parts
    arrays, save = safetensors.numpy.load(parts["tables"]), safetensors.numpy.save
    if layer is not None:
        index = save(under("layer", arrays))
        parts["layer"] = srsly.msgpack_dumps({"weights": layer, "index": index})
    if cfg["settings"].get("context"):
        context = {"arrays": save(under("context", arrays)), "revision": cfg["encoder"]}
        parts["context"] = srsly.msgpack_dumps(context)
    return parts


def restore_templates(templates: Templates, saved: Mapping[str, str]) -> None:
    """Go back to the version of the default templates that a model was trained with."""
    for name, identity in templates.identities.items():
        earlier = _EARLIER_TEMPLATES.get(identity)
        # Format 1 did not name its templates, and is older than any second version.
        if earlier and saved.get(name, earlier) == earlier:
            templates.functions[name] = registry.misc.get(earlier)()


@Language.factory(PARAGRAPHS, retokenizes=True)
def make_paragraphs(nlp: Language, name: str) -> LayoutHider:
    """Format 2's step for blank lines, in whose place a stored pipeline now hides all layout."""
    return LayoutHider(nlp)
