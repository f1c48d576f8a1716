"""`lrfr_relation`, which adds to a `TensorPipe` a recogniser of mentions, pronouns and vetoes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example

from ..engine import learning
from ..engine.task import Prediction, Task
from ..engine.task_model import TaskModel
from ..records.explanations import Explanation
from ..records.extensions import mention_scores
from ..records.marks import extent
from ..records.origins import owner_of
from ..tasks.interfaces import Pending
from .component import Scores, TensorPipe
from .entity_relations import anaphor_decisions, relate_anaphors
from .rules.explanations import Vetoes


class RelationPipe(TensorPipe):
    """The component that finds relations between mentions.

    Its `recogniser`, if it has one, finds the mentions of a Doc that has none. The two share their
    reading of the Docs, and are trained and saved together.
    """

    setting_types = {"recogniser": Any}
    spans_key: str

    def hold(self, recogniser: TensorPipe) -> None:
        """Take in a recogniser that has this component's reader."""
        self.recogniser = recogniser
        self.task_model.is_supplied = partial(_is_supplied, recogniser.task)
        self._trainer = self._new_trainer()

    @property
    def window(self) -> int:
        """How many sentences apart it pairs mentions."""
        return getattr(self.task.setting("candidates"), "window", 0)

    def predict(self, docs: Iterable[Doc]) -> Scores:
        """Score the pairs of mentions, and first any mentions to be found. No Doc is changed."""
        pairs, mentions = self._propose(list(docs))
        return Scores(self._decide_allowed(pairs), mentions)

    def _propose(self, docs: Sequence[Doc]) -> tuple[Any, Prediction | None]:
        """The pairs, and the recogniser's prediction of any mentions that they needed."""
        model = self.task_model
        model.require_trained()
        finder: Any = self.recogniser and self.recogniser.task_model
        if finder is None or all(not len(doc) or finder.task.skips(doc) for doc in docs):
            return model.propose(docs), None
        mentions = finder.predict(docs)
        tokens = model.reader.read(docs, model.is_supplied)
        found = finder.task.mentions(docs, mentions)
        return self.task.propose(tokens, found), mentions  # type: ignore[call-arg]

    def _decide_allowed(self, pairs: Any) -> Prediction | None:
        """The other pairs are scored only for an explanation."""
        return self.task_model.decide(pairs and self.task.allowed(pairs))

    def set_annotations(self, docs: Iterable[Doc], scores: Scores) -> None:
        docs = list(docs)
        if self.recogniser is not None:
            self.recogniser.task.write(docs, scores.mentions)
        self.task.write(docs, scores.own)
        relate_anaphors(self, docs)  # type: ignore[arg-type]

    def relate(self, docs: Sequence[Doc]) -> None:
        """Write the relations between the mentions that the Docs have, and nothing else."""
        self.task.write(docs, self._decide_allowed(self.task_model.propose(docs)))

    def _reconsider(self, docs: Sequence[Doc]) -> Prediction | None:
        return self.task_model.decide(self._propose(docs)[0])

    def decisions(
        self, doc: Doc, head: Span | None = None, tail: Span | None = None
    ) -> Iterator[Pending]:
        """Those on pronouns too, and with what rules have vetoed since."""
        wanted = {extent(span) for span in (head, tail) if span is not None}
        of_anaphors = (
            Pending(self.spec.annotations.look, each.accepted, each.probability, each.explain)
            for each in anaphor_decisions(self.task_model, doc)
            if wanted <= set(map(extent, each.spans))
        )
        vetoes = Vetoes(doc)
        for pending in chain(super().decisions(doc, head, tail), of_anaphors):
            yield pending._replace(explain=partial(_amended, vetoes, pending.explain))

    def _new_trainer(self) -> learning.Trainer:
        trainer = super()._new_trainer()
        if self.recogniser is not None:
            trainer.with_mistakes = partial(_with_mistakes, self.recogniser.task_model)
        return trainer

    def calibrate(self, examples: Iterable[Example]) -> None:
        examples = list(examples)
        super().calibrate(examples)
        if self.recogniser is not None:
            docs = [example.predicted.copy() for example in examples]
            for doc in docs:
                self.recogniser.task.reopen(doc)  # type: ignore[attr-defined]
            golds = (example.reference for example in examples)
            self.calibrate_found(list(map(Example, self.recogniser.pipe(docs), golds)))


def _is_supplied(recogniser: Task, doc: Doc) -> bool:
    """A Doc in which the recogniser found nothing has no scores to say that it looked."""
    is_searched = owner_of(doc) == recogniser.component
    return recogniser.skips(doc) and not (is_searched or mention_scores(doc))


def _amended(vetoes: Vetoes, explain: Callable[[], Explanation]) -> Explanation:
    return vetoes.amend(explain())


def _with_mistakes(recogniser: TaskModel, examples: Sequence[Example]) -> list[Example]:
    prediction = recogniser.predict([example.predicted for example in examples], every_doc=True)
    return recogniser.task.with_mistakes(examples, prediction)  # type: ignore[attr-defined]
