"""The recogniser's model: its config, and the weights that it takes over from an earlier one.

A few hundred sentences teach a new network little. Where the mentions are names, the base
pipeline's NER has learnt most of it already; where they are other phrases, its parser has.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from spacy.language import Language
from spacy.pipeline import EntityRecognizer, SpanCategorizer, Tok2Vec
from spacy.training import Example
from thinc.api import Model

_WIDTH = 96
_COVERED_SHARE = 0.99  # of the mentions, by the lengths that spancat considers
_DOCS_TO_COMPARE = 300
_LEAST_RECOGNISED = 0.4  # of the mentions, for a NER to be the better start

Recogniser: TypeAlias = EntityRecognizer | SpanCategorizer


class Donor(NamedTuple):
    component: Recogniser | Tok2Vec
    model_config: dict[str, Any]
    is_ours: bool  # trained by an earlier run, so that its types are to be kept


def earlier_mode(nlp: Language) -> str | None:
    """Where the mentions come from, if this pipeline is one of ours."""
    return nlp.meta.get("lrfr", {}).get("mentions")


def find_donor(nlp: Language, names: Sequence[str]) -> Donor | None:
    """The first of these components that embeds its own tok2vec."""
    for name in names:
        component = nlp.get_pipe(name)
        if isinstance(component, Recogniser):
            config = nlp.config.interpolate()["components"][name]["model"]
            listens = any("listener" in layer.name for layer in component.model.walk())
            if "tok2vec" in config and component.labels and not listens:
                return Donor(component, config, earlier_mode(nlp) == "train")
    return None


def best_start(nlp: Language, donor: Donor | None, examples: Sequence[Example]) -> Donor | None:
    """That recogniser if it knows such mentions, else the tok2vec that the parser reads."""
    if donor is not None:
        if donor.is_ours or not isinstance(donor.component, EntityRecognizer):
            return donor
        guesses = [guess for _, guess in _guesses(donor.component, examples)]
        if sum(map(bool, guesses)) >= _LEAST_RECOGNISED * len(guesses):
            return donor
    for name, component in nlp.pipeline:
        if isinstance(component, Tok2Vec):
            config = nlp.config.interpolate()["components"][name]["model"]
            return Donor(component, {"tok2vec": config}, is_ours=False)
    return donor


def _tok2vec(nlp: Language, donor: Donor | None) -> dict[str, Any]:
    if donor is not None:
        return donor.model_config["tok2vec"]
    return {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": _WIDTH,
            "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
            "rows": [5000, 1000, 2500, 2500],
            "include_static_vectors": nlp.vocab.vectors.shape[0] > 0,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": _WIDTH,
            "depth": 2,
            "window_size": 1,
            "maxout_pieces": 3,
        },
    }


def ner_config(nlp: Language, donor: Donor | None) -> dict[str, Any]:
    if donor is not None and isinstance(donor.component, EntityRecognizer):
        return {"model": donor.model_config}
    return {"model": {"tok2vec": _tok2vec(nlp, donor)}}


def spancat_config(
    nlp: Language, donor: Donor | None, lengths: Sequence[int], spans_key: str
) -> dict[str, Any]:
    longest = int(np.quantile(lengths, _COVERED_SHARE, method="higher"))
    model = {"tok2vec": _tok2vec(nlp, donor), "reducer": {"hidden_size": 64}}
    if donor is not None and isinstance(donor.component, SpanCategorizer):
        model = donor.model_config
    return {
        "model": model,
        "spans_key": spans_key,
        "suggester": {"@misc": "spacy.ngram_suggester.v1", "sizes": [*range(1, longest + 1)]},
    }


def take_over(donor: Recogniser | Tok2Vec, new: Recogniser, examples: Sequence[Example]) -> None:
    """Copy every weight that still has a meaning into the initialized component."""
    tok2vec = donor.model if isinstance(donor, Tok2Vec) else donor.model.get_ref("tok2vec")
    _copy(tok2vec, new.model.get_ref("tok2vec"))
    if isinstance(donor, EntityRecognizer) and isinstance(new, EntityRecognizer):
        if donor.model.attrs["has_upper"]:
            _copy(donor.model.get_ref("lower"), new.model.get_ref("lower"))
            twins = {**_closest_labels(donor, examples), **{name: name for name in donor.labels}}
            wanted = [_renamed(move, twins) for move in _moves(new)]
            _copy_rows(
                donor.model.get_ref("upper"), new.model.get_ref("upper"), _moves(donor), wanted
            )
    elif isinstance(donor, SpanCategorizer) and isinstance(new, SpanCategorizer):
        _copy(donor.model.get_ref("reducer"), new.model.get_ref("reducer"))
        outputs = (_layers(pipe.model.get_ref("scorer"))[-1] for pipe in (donor, new))
        _copy_rows(next(outputs), next(outputs), donor.labels, new.labels)


def _copy(source: Model, target: Model) -> None:
    """Into as many layers as the source has: `ner` puts one more on top of a bare tok2vec."""
    for old, new in zip(_layers(source), _layers(target), strict=False):
        for name in old.param_names:
            new.set_param(name, old.get_param(name).copy())


def _copy_rows(source: Model, target: Model, known: Sequence[str], wanted: Sequence[str]) -> None:
    """Of an output layer. The other rows start at the mean, so that they neither win nor vanish."""
    for name in source.param_names:
        old: Any = source.get_param(name)
        rows = [old[known.index(row)] if row in known else old.mean(axis=0) for row in wanted]
        target.set_param(name, target.ops.xp.stack(rows))


def _layers(model: Model) -> list[Model]:
    return [layer for layer in model.walk(order="dfs_pre") if layer.param_names]


def _moves(ner: EntityRecognizer) -> list[str]:
    """What each row of the output layer stands for, such as "B-PERSON"."""
    return [ner.moves.get_class_name(row) for row in range(ner.moves.n_moves)]


def _renamed(move: str, names: dict[str, str]) -> str:
    action, dash, label = move.partition("-")
    return action + dash + names.get(label, label)


def _guesses(ner: EntityRecognizer, examples: Sequence[Example]) -> Iterator[tuple[str, str]]:
    """Each gold mention's type, and the type that `ner` gives its last word, if any."""
    examples = examples[:_DOCS_TO_COMPARE]
    docs = ner.pipe(example.predicted.copy() for example in examples)
    for doc, example in zip(docs, examples, strict=True):
        yield from ((span.label_, doc[span.end - 1].ent_type_) for span in example.reference.ents)


def _closest_labels(ner: EntityRecognizer, examples: Sequence[Example]) -> dict[str, str]:
    """For each of the corpus's types, what `ner` most often calls such mentions."""
    rarest_first = reversed(Counter(_guesses(ner, examples)).most_common())
    return {label: guess for (label, guess), _ in rarest_first if guess}
