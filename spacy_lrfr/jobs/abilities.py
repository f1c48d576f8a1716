"""What a job needs to know of a pipeline. No other module of jobs/ looks at its components."""

from collections.abc import Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..engine.blas import use_numpy_blas
from ..errors import LrfrError
from ..pipeline.lookup import assigns, components_of, rulers_of
from ..pipeline.needs import unneeded
from ..tasks.catalogue import TASKS


def add_facts(nlp: Language) -> None:
    """Have the pipeline group its mentions into entities, if it does not already."""
    if not Abilities(nlp).mention_keys:
        raise LrfrError("--facts needs a pipeline that finds mentions or extracts relations.")
    if "lrfr_entities" in nlp.disabled:
        nlp.enable_pipe("lrfr_entities")
    if not assigns(nlp, "doc._.lrfr_entities"):
        nlp.add_pipe("lrfr_entities")


def make_quick(nlp: Language, *, relations_only: bool) -> None:
    """Disable the components that no output depends on, such as the lemmatizer, and give spaCy's
    own the quicker arithmetic."""
    for name in unneeded(nlp, relations_only=relations_only):
        nlp.disable_pipe(name)
    use_numpy_blas(nlp)


class Abilities:
    """What the pipeline reads from a Doc, and which keys of the JSON form it writes."""

    def __init__(self, nlp: Language) -> None:
        self._components = components_of(nlp)
        self._extractors = [c for c in self._components if c.spec is TASKS["relation"]]
        self.parses = assigns(nlp, "token.dep")
        self.groups_mentions = assigns(nlp, "doc._.lrfr_entities")
        steps = [*self._extractors, *self._components, *rulers_of(nlp)]
        written = [step.annotations for step in steps]  # type: ignore[attr-defined]

        def groups(kind: str) -> list[str]:
            return list(dict.fromkeys(a.supplied[kind] for a in written if kind in a.supplied))

        # The span groups in which components look for supplied mentions and targets.
        self.mention_keys, self.target_keys = groups("mentions"), groups("targets")
        self.predicted = [
            key for key in dict.fromkeys(a.json_key for a in written) if key != "mentions"
        ]

    def set_threshold(self, threshold: float) -> None:
        """Replace the least probability of a relation."""
        for extractor in self._extractors:
            extractor.threshold = threshold

    def check_encoders(self) -> None:
        """Raise now if an encoder is missing or has changed."""
        for component in self._components:
            for encoder in component.encoders:
                encoder.check()

    def uncertainties(self, docs: Sequence[Doc], *, relations_only: bool) -> list[float]:
        """How close each Doc's closest decision is, from 0 to 1. Every candidate counts, so a
        relation that just missed does too."""
        found = np.zeros(len(docs))
        for component in self._extractors if relations_only else self._components:
            found = np.maximum(found, component.uncertainties(docs))
        return found.tolist()
