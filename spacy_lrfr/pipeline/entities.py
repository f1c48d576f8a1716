"""`lrfr_entities`, which groups mentions into entities by rule. docs/extract.md describes it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..entities.finding import EntityFinder
from ..entities.known_names import KnownName
from ..entities.passages import Passage
from ..entities.words import ORGANISATION, PERSON, PLACE
from ..errors import LrfrError, LrfrWarning
from ..records.entities import store_entities
from ..records.fields import brief
from ..records.spans import MENTIONS_KEY, mentions_of
from .entity_relations import relate_again, steps_of
from .names import NamesPipe

_KINDS = {
    "person": PERSON,
    "organisation": ORGANISATION,
    "organization": ORGANISATION,
    "place": PLACE,
}


class EntityGrouper(NamesPipe):
    """The pipeline component that groups mentions, pronouns and phrases into entities.

    name: its name in the pipeline, which also signs the relations of pronouns.
    spans_key: the span group of mentions, or None for that of the relation components.
    pronouns: whether to resolve pronouns and phrases.
    clusters_prefix: how a coreference component's clusters are named, or None to ignore them.
    kinds: from a mention type to "person", "organisation" or "place".
    """

    def __init__(
        self,
        name: str,
        *,
        spans_key: str | None,
        pronouns: bool,
        clusters_prefix: str | None,
        kinds: Mapping[str, str],
    ) -> None:
        if strange := [kind for kind in kinds.values() if kind not in _KINDS]:
            raise LrfrError(
                f"`kinds` maps a mention type to person, organisation or place; got {strange[0]!r}."
            )
        super().__init__(name)
        self.spans_key = spans_key
        self.pronouns = pronouns
        self.clusters_prefix = clusters_prefix
        self._kinds = {label: _KINDS[kind] for label, kind in kinds.items()}
        self._warned: set[str] = set()

    def add_aliases(self, aliases: Mapping[str, Iterable[str] | str]) -> None:
        """Add other names for entities. They are saved with the pipeline.

        aliases: from each entity's name to its others, as in `{"IBM": ["Big Blue"]}`.
        """
        if not isinstance(aliases, Mapping):
            raise LrfrError(f"Aliases map a name to a list of other names; got {brief(aliases)}.")
        names = []
        for name, others in aliases.items():
            is_several = isinstance(others, Iterable) and not isinstance(others, str)
            known = KnownName(name, aliases=tuple(others) if is_several else (others,))  # type: ignore[arg-type]
            for alias in known.spellings:
                if not isinstance(alias, str) or not alias.strip():
                    raise LrfrError(f"An alias must be a string with text, got {brief(alias)}.")
            names.append(known)
        self.add_names(names)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        finder = EntityFinder(self._known, self._kinds, self.pronouns, self.clusters_prefix)
        for doc, passage in zip(docs, Passage.of_each(docs), strict=True):
            keys = (step.spans_key for step in steps_of(doc))
            spans_key = self.spans_key or next(keys, MENTIONS_KEY)
            self._warn_of_limits(doc, spans_key, finder)
            store_entities(doc, finder(passage, mentions_of(doc, spans_key)), self.name)
        relate_again(docs, self.name)

    def _warn_of_limits(self, doc: Doc, spans_key: str, finder: EntityFinder) -> None:
        if self.pronouns and doc.lang_ != "en" and not finder.clusters(doc):
            self._warn_once(
                f"'{self.name}' joins names only, since it resolves pronouns in English alone and "
                f"the language is '{doc.lang_}'. Set `pronouns` to false to silence this."
            )
        if len(doc) and spans_key not in doc.spans and not doc.has_annotation("ENT_IOB"):
            self._warn_once(
                f"'{self.name}' met a Doc without mentions. Add it after the component that finds "
                f"them, or set doc.ents or doc.spans['{spans_key}']."
            )

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, LrfrWarning, stacklevel=3)


@Language.factory(
    "lrfr_entities",
    assigns=["doc._.lrfr_entities", "doc._.lrfr_facts"],
    default_config={
        "spans_key": None,
        "pronouns": True,
        "aliases": {},
        "clusters_prefix": "coref_clusters",
        "kinds": {},
    },
)
def make_entities(
    nlp: Language,
    name: str,
    spans_key: str | None,
    pronouns: bool,
    aliases: dict[str, list[str] | str],
    clusters_prefix: str | None,
    kinds: dict[str, str],
) -> EntityGrouper:
    component = EntityGrouper(
        name, spans_key=spans_key, pronouns=pronouns, clusters_prefix=clusters_prefix, kinds=kinds
    )
    component.add_aliases(aliases)
    return component
