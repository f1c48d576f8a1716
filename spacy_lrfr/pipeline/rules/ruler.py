"""The component, which follows the conventions of spaCy's own rulers."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans, minibatch

from ...errors import LrfrError, LrfrWarning
from ...files.reading import decode
from ...files.writing import write_whole
from ...records.explanations import Explanation
from ...records.fields import brief
from ...records.kinds import SEPARATOR, rule_of, writer_of
from ...records.spans import MENTIONS_KEY, mentions_of
from ...tasks.catalogue import TASKS
from ...tasks.interfaces import Annotations, Pending
from ..entity_relations import relate_anaphors, steps_of
from ..layout import as_given
from .applying import Ruling
from .explanations import rulings
from .matching import RuleMatcher, sentence_bounds
from .patterns import Pattern, Rule, checked_rule, read_rules, rules_in

RELATION_RULER = "lrfr_relation_ruler"
_PATTERNS_FILE = "patterns.jsonl"


class RelationRuler(Pipe):
    """A pipeline component that adds relations and vetoes them, by spaCy's kinds of pattern.

    >>> ruler = nlp.add_pipe("lrfr_relation_ruler")
    >>> ruler.add_patterns([{"label": "owns", "pattern": [{}, {"LOWER": "owns"}, {}]}])

    spans_key: the span group of mentions. By default, that of the relation model before it.
    symmetric_labels: labels with no direction, besides that model's.
    scorer: the scoring function.
    """

    spec = TASKS["relation"]
    window = 0  # rules match within a sentence

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        spans_key: str | None,
        symmetric_labels: Sequence[str],
        scorer: Callable | None,
    ) -> None:
        if SEPARATOR in name:
            raise LrfrError(f"A ruler's name cannot hold '{SEPARATOR}'; got '{name}'.")
        self.vocab = nlp.vocab
        self._home = nlp  # only for warnings, since a sourced ruler runs in another pipeline
        self.name = name
        self.scorer = scorer
        self._spans_key = spans_key
        self._symmetric_labels = list(symmetric_labels)
        self._matcher = RuleMatcher(nlp.vocab)
        # The settings of the models that ran on the latest batch.
        self._models_key = MENTIONS_KEY
        self._models_symmetric: list[str] = []
        self._is_checked = False
        self._warned: set[str] = set()

    @property
    def spans_key(self) -> str:
        return self._spans_key or self._models_key

    @property
    def symmetric_labels(self) -> tuple[str, ...]:
        return tuple(sorted({*self._symmetric_labels, *self._models_symmetric}))

    @property
    def annotations(self) -> Annotations:
        """How all the relations that stand are drawn and scored, whoever wrote them."""
        own: Any = {"spans_key": self.spans_key, "symmetric": self.symmetric_labels}
        return replace(self.spec.annotations, **own)

    # The rules

    def __len__(self) -> int:
        return len(self._matcher.rules)

    def __contains__(self, label: str) -> bool:
        return label in self.labels

    @property
    def patterns(self) -> list[Pattern]:
        """Copies of the rules, as they were added."""
        return deepcopy([rule.source for rule in self._matcher.rules])

    @property
    def labels(self) -> tuple[str, ...]:
        """Those that the rules can add."""
        return tuple(sorted({rule.label for rule in self._matcher.rules if not rule.is_veto}))

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(sorted({rule.name(n) for n, rule in enumerate(self._matcher.rules)}))

    def add_patterns(self, patterns: Iterable[Pattern]) -> None:
        """Add all of these rules or, if one is faulty, none."""
        for rule in self._checked(patterns):
            self._matcher.add(rule)
        self._is_checked = False

    def _checked(self, patterns: Iterable[Pattern]) -> list[Rule]:
        if isinstance(patterns, str | Mapping) or not isinstance(patterns, Iterable):
            raise LrfrError(
                f"Expected a list of rules, got {brief(patterns)}. `from_disk` reads a file."
            )
        numbered = enumerate(patterns, 1)
        return [checked_rule(pattern, f"Rule {n}", self.vocab) for n, pattern in numbered]

    def _replace_rules(self, rules: Iterable[Rule]) -> None:
        self._matcher, self._is_checked = RuleMatcher(self.vocab), False
        for rule in rules:
            self._matcher.add(rule)

    def remove(self, label: str) -> None:
        """Remove the rules with this label, vetoes too."""
        self._remove([rule.label for rule in self._matcher.rules], label, "label")

    def remove_by_id(self, pattern_id: str) -> None:
        self._remove([rule.name(n) for n, rule in enumerate(self._matcher.rules)], pattern_id, "id")

    def _remove(self, values: list[str], unwanted: str, what: str) -> None:
        if unwanted not in values:
            raise LrfrError(f"'{self.name}' has no rule with the {what} {brief(unwanted)}.")
        rules = zip(self._matcher.rules, values, strict=True)
        self._replace_rules(rule for rule, value in rules if value != unwanted)

    def clear(self) -> None:
        self._replace_rules([])

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        patterns: Iterable[Pattern] | None = None,
    ) -> None:
        """`patterns` replace the rules. With none, the rules stay."""
        if patterns is not None:
            self._replace_rules(self._checked(patterns))

    # Running

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(map(as_given, stream), batch_size):
            try:
                self._annotate([doc for doc in docs if len(doc)])
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        if not docs:
            return
        models = [step for step in steps_of(docs[0]) if not isinstance(step, RelationRuler)]
        self._models_key = models[0].spans_key if models else MENTIONS_KEY
        self._models_symmetric = [label for model in models for label in model.symmetric_labels]
        if not self._is_checked:
            self._check(docs)
        self.relate(docs)
        relate_anaphors(self, docs)

    def relate(self, docs: Sequence[Doc]) -> None:
        """Apply the rules to the mentions and relations that the Docs have."""
        key, symmetric, rules = self.spans_key, self.symmetric_labels, self._matcher.rules
        if rules and all(rule.is_veto for rule in rules):  # most documents have nothing to veto
            docs = [doc for doc in docs if doc._.lrfr_relations or doc._.lrfr_non_relations]
        for doc, bounds in zip(docs, sentence_bounds(docs) if docs else (), strict=True):
            mentions = filter_spans(mentions_of(doc, key))
            matches = self._matcher(doc, bounds, mentions if key in doc.spans else None)
            ruling = Ruling(doc, self.name, rules, matches, mentions, symmetric)
            ruling.write()
            for number, word in ruling.idle_vetoes():
                self._warn_once(
                    rules[number].name(number),
                    f"The veto '{rules[number].name(number)}' has '{word}' for its head or its "
                    'tail, and that is no mention. To veto throughout a sentence, set "head" and '
                    '"tail" to null.',
                )

    def _check(self, docs: Sequence[Doc]) -> None:
        """Warn of rules that cannot apply in this pipeline."""
        self._is_checked, home = True, self._home
        names = home.pipe_names
        for name in names[names.index(self.name) :] if self.name in names else ():
            writes = "doc._.lrfr_relations" in home.get_pipe_meta(name).assigns
            if writes and not isinstance(home.get_pipe(name), RelationRuler):
                self._warn_once(
                    name,
                    f"'{self.name}' runs before '{name}', so its rules cannot overrule that model. "
                    f"Add it with after='{name}'.",
                )
        labels = _labels_of(home, "doc._.lrfr_relations")
        labels.update(label for step in steps_of(docs[0]) for label in getattr(step, "labels", ()))
        if labels:
            labels.update(relation.label for doc in docs for relation in doc._.lrfr_relations)
        types = _labels_of(home, "doc.ents")
        if not all(
            span.label_ in types for doc in docs for span in mentions_of(doc, self.spans_key)
        ):
            types = set()  # the mentions come from elsewhere, so any type may
        for number, rule in enumerate(self._matcher.rules):
            for doubt in rule.doubts(labels, types):
                message = f"The rule '{rule.name(number)}' cannot apply as it is meant to: {doubt}"
                self._warn_once(message, message)

    def _warn_once(self, subject: str, message: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            warnings.warn(message, LrfrWarning, stacklevel=2)

    def explain(
        self, doc: Doc, head: Span | None = None, tail: Span | None = None
    ) -> list[Explanation]:
        """What the rules added to a Doc that they have run on, and what they vetoed.

        `head` and `tail`, in either order, keep only the pairs with those mentions.
        """
        # `lrfr_entities` signs what these rules say of pronouns, and keeps the rule's id.
        return [
            why
            for signed, why in rulings(doc, head, tail)
            if writer_of(signed) == self.name or rule_of(signed) in self.ids
        ]

    def decisions(self, doc: Doc) -> Iterator[Pending]:
        """The same, in the form that a model's decisions have."""
        for why in self.explain(doc):
            yield Pending(
                self.annotations.look, why.accepted, why.probability, partial(replace, why)
            )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The scorer's figures for all the relations that stand, whoever wrote them."""
        settings = self.annotations.score_settings()
        return super().score(list(examples), **settings | kwargs)

    # Saving. The settings are in the pipeline's config.

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return "".join(json.dumps(rule.source) + "\n" for rule in self._matcher.rules).encode()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "RelationRuler":
        name = f"The bytes of '{self.name}'"
        self._replace_rules(rules_in(decode(bytes_data, name), name, self.vocab))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """To a file if the name ends in .jsonl, and otherwise to a folder."""
        file = Path(path) if Path(path).suffix == ".jsonl" else Path(path, _PATTERNS_FILE)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "RelationRuler":
        """Replace the rules by those of a JSON Lines file, or of a folder from `to_disk`."""
        file = Path(path, _PATTERNS_FILE) if Path(path).is_dir() else Path(path)
        self._replace_rules(read_rules(file, self.vocab))
        return self


def _labels_of(nlp: Language, attribute: str) -> set[str]:
    """Those of the components that assign an attribute, disabled or not."""
    steps = (step for name, step in nlp.components if attribute in nlp.get_pipe_meta(name).assigns)
    return {label for step in steps for label in getattr(step, "labels", ())}


@Language.factory(
    RELATION_RULER,
    requires=["doc.ents"],
    assigns=["doc._.lrfr_relations"],
    default_config={
        "spans_key": None,
        "symmetric_labels": [],
        "scorer": TASKS["relation"].presets.defaults["scorer"],
    },
    default_score_weights=TASKS["relation"].score_weights,
)
def make_relation_ruler(
    nlp: Language,
    name: str,
    spans_key: str | None,
    symmetric_labels: list[str],
    scorer: Callable | None,
) -> RelationRuler:
    return RelationRuler(
        nlp, name, spans_key=spans_key, symmetric_labels=symmetric_labels, scorer=scorer
    )
