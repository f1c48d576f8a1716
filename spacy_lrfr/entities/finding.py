"""From a Doc's mentions, and the clusters of any coreference component, to its entities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from spacy.tokens import Doc, Span

from ..records.kinds import Entity
from ..records.origins import is_supplied
from ..records.spans import identifiers, live_spans
from .anaphors import resolve_anaphors
from .joining import GENDER, Group, Named, join_by_marks, join_names
from .known_names import NameIndex
from .names import clean_name, has_own_possessive, parse_name, plain
from .passages import POSSESSIVE_ENDINGS, Passage
from .people import is_surely_person, mistyped_people
from .words import (
    GENERATIONS,
    KIND_OF_TYPE,
    ORGANISATION,
    OTHER_PRONOUNS,
    PERSON,
    PRONOUNS,
    STOCK_TYPES,
    TITLES,
    VALUE,
)

_KB_ID, _ID, _KNOWN, _CLUSTER = "kb_id", "id", "known", "cluster"
_UNLINKED = "NIL"  # the kb_id that spaCy's entity linker gives when it finds none

Extent = tuple[int, int]  # a first token and an end


@dataclass
class EntityFinder:
    """Groups the mentions of one Doc at each call.

    known: the entities that the user has listed.
    kinds: from a mention type to one of the kinds in `words.py`.
    pronouns: whether to resolve English pronouns and phrases.
    clusters_prefix: how a coreference component's clusters are named. They replace the rules.
    """

    known: NameIndex = field(default_factory=NameIndex)
    kinds: Mapping[str, str] = field(default_factory=dict)
    pronouns: bool = True
    clusters_prefix: str | None = None

    def __call__(self, passage: Passage, spans: Sequence[Span]) -> list[Entity]:
        doc, is_english = passage.doc, passage.doc.lang_ == "en"
        is_given = is_supplied(doc)
        distinct = {(span.start, -span.end): span for span in reversed(spans)}
        mentions: list[Named] = []
        pronouns, suffixes = {}, {}
        for _, span in sorted(distinct.items()):
            if is_english and _is_pronoun(passage, span):
                pronouns[span.start, span.end] = span
            elif mentions and _is_generation_of(mentions[-1], span):
                suffixes[mentions[-1].start] = span.start, span.end
            else:
                mentions.append(_named(passage, span, self._kind(span)))
        if self.known.names:
            mentions = self._with_known(passage, mentions)
        if is_english and not is_given:
            mentions = _with_people_mended(passage, mentions)
        join_by_marks(mentions)
        clusters = self.clusters(doc)
        clustered = _join_clusters(passage, mentions, clusters) if clusters else []
        join_names(passage, mentions, only_alike=bool(clusters))
        clustered += [(n, suffixes.pop(n.start)) for n in mentions if n.start in suffixes]
        for named, place in clustered:
            named.group.anaphors.append(place)
        if self.pronouns and is_english and not clusters:
            resolve_anaphors(passage, mentions)
        groups = dict.fromkeys(named.group for named in mentions)
        # A corpus's ids, such as "T1", mean nothing outside their document. A ruler's do.
        entities = [_entity(passage, group, pronouns, not is_given) for group in groups]
        return entities + [Entity(span.text, span.label_, (span,)) for span in pronouns.values()]

    def clusters(self, doc: Doc) -> list[list[Span]]:
        """Those in `doc.spans`, or else in an extension that lists their characters."""
        if not (prefix := self.clusters_prefix):
            return []
        clusters = [live_spans(doc, key) for key in doc.spans if key.startswith(prefix)]
        if not clusters and Doc.has_extension(prefix):  # as fastcoref sets it
            for places in doc._.get(prefix) or ():
                pairs = (p for p in places if isinstance(p, list | tuple) and len(p) == 2)
                spans = (doc.char_span(a, b, alignment_mode="expand") for a, b in pairs)
                clusters.append([span for span in spans if span])
        return [cluster for cluster in clusters if cluster]

    def _kind_of(self, label: str) -> str | None:
        return self.kinds.get(label) or KIND_OF_TYPE.get(label.lower())

    def _kind(self, span: Span) -> str:
        label = span.label_
        # A mention with a type of the user's own, or with none, may lie on one of a stock NER.
        return self._kind_of(label) or self._kind_of(span[-1].ent_type_) or f"type {label}"

    def _with_known(self, passage: Passage, mentions: list[Named]) -> list[Named]:
        people = (named.name.words for named in mentions if named.kind == PERSON)
        surnames = {words[-1] for words in people if len(words) > 1}
        marked = []
        for named in mentions:
            words, following = named.name.words, passage.words[named.end : named.end + 2]
            title = _title_before(passage, named.start)
            is_surname = len(words) == 1 and words[0] in surnames
            is_person = is_surely_person(title, following, named.kind, is_surname=is_surname)
            known = self.known.find(named.text, named.kind, is_surely_person=is_person)
            if known is not None:
                kind = self._kind_of(known.type) or named.kind
                named = _named(passage, named.span, kind, known.label_for(named.label))
                named.group.marks[_KNOWN] = known
                if named.group.marks.get(_ID) == known.name:  # as `lrfr_names` sets it
                    del named.group.marks[_ID]
            marked.append(named)
        return marked


def _is_pronoun(passage: Passage, span: Span) -> bool:
    """Some corpora mark pronouns as mentions. Two that are written alike need not be one."""
    word = passage.words[span.start]
    if not (word in PRONOUNS or word in OTHER_PRONOUNS) or len(span) > 1:
        return False
    return not (span.kb_id or span.id or span.text.isupper() and word != "i")


def _is_generation_of(named: Named, span: Span) -> bool:
    """Whether a recogniser has made a mention of the "Jr." after this name."""
    is_next = named.kind == PERSON and 0 <= span.start - named.end <= 1
    return is_next and span.text.lower().rstrip(".") in GENERATIONS


def _title_before(passage: Passage, token: int) -> str:
    before = passage.beside(token, -1)
    if passage.words[before] == ".":
        before = passage.beside(before, -1)
    return passage.words[before].rstrip(".")


def _named(passage: Passage, span: Span, kind: str, label: str = "") -> Named:
    text = clean_name(span.text)
    if kind == PERSON:
        # A recogniser often stops short of "Jr.", which is what tells a son from his father.
        after = span.end + (passage.words[span.end] == ",")
        is_generation = passage.words[after].rstrip(".") in ("jr", "sr", "ii", "iii", "iv")
        if is_generation and not parse_name(text, kind).suffix:
            text = f"{text} {span.doc[after].text}"
    name, marks = parse_name(text, kind), {}
    if kind == PERSON:
        if gender := TITLES.get(_title_before(passage, span.start)):
            name = name._replace(gender=gender)
        if gender := name.likely_gender:
            marks[GENDER] = gender
    kb_id, span_id = identifiers(span)
    if kb_id and kb_id != _UNLINKED:
        marks[_KB_ID] = kb_id
    if span_id:
        marks[_ID] = span_id
    return Named(span, text, label or span.label_, kind, name, marks)


def _with_people_mended(passage: Passage, mentions: list[Named]) -> list[Named]:
    """A recogniser often takes a surname for a company or a place."""
    label = next((named.label for named in mentions if named.kind == PERSON), "")
    if not label and all(named.label in STOCK_TYPES for named in mentions):
        label = "PERSON"
    people = mistyped_people(passage, mentions) if label else set()

    def is_mistyped(named: Named) -> bool:
        if not label or named.kind in (PERSON, VALUE) or named.group.marks:
            return False
        return named.text in people or _title_before(passage, named.start) in ("mr", "mrs", "ms")

    return [_named(passage, m.span, PERSON, label) if is_mistyped(m) else m for m in mentions]


def _join_clusters(
    passage: Passage, mentions: Sequence[Named], clusters: Sequence[Sequence[Span]]
) -> list[tuple[Named, Extent]]:
    """Join the names in each cluster. Returns its other members, each with one of those names."""
    exact = {(named.start, named.end): named for named in mentions}
    covering = {token: named for named in mentions for token in range(named.start, named.end)}
    anaphors = []
    for number, cluster in enumerate(clusters):
        names, others = [], []
        for span in cluster:
            start, end = span.start, span.end
            if named := exact.get((start, end)):
                names.append(named)
            elif not any(token in covering for token in range(start, end)):
                others.append((start, end))
            elif named := _name_at_head(passage, covering, start, end):
                names.append(named)
        for named in names:
            named.group.marks.setdefault(_CLUSTER, number)
            names[0].group.join(named.group)
        anaphors += [(names[0], place) for place in others if names]
    return anaphors


def _name_at_head(
    passage: Passage, covering: Mapping[int, Named], start: int, end: int
) -> Named | None:
    """ "Acme's founder Ada Byron" is Ada Byron, but "Ada Byron and Will King" is neither."""
    outside = [token for token in range(start, end) if token not in covering]
    if any(passage.words[token] in ("and", "or", "&") for token in outside):
        return None
    if passage.is_parsed:
        return covering.get(passage.root(start, end))
    # The head ends the first part, as in "Ada Byron, who ..." and "the chief of Acme".
    return covering.get(next(filter(passage.ends_noun_phrase, outside), end) - 1)


def _entity(
    passage: Passage, group: Group, pronouns: dict[Extent, Span], are_ids_global: bool
) -> Entity:
    """Takes the pronouns that the group has won out of `pronouns`."""
    former = {named.name for named in group.names if named.is_former}
    fullest = max([n for n in group.names if n.name not in former] or group.names, key=_as_a_name)
    label, marks = fullest.label, group.marks
    kb_id = marks.get(_KB_ID) or (marks.get(_ID, "") if are_ids_global else "")
    if known := marks.get(_KNOWN):
        name, label, kb_id = known.name, known.label_for(label), known.id or kb_id
    else:
        name = plain(fullest.text) + _own_ending(passage, fullest, group)
    anaphors = tuple(pronouns.pop(at, Span(passage.doc, *at, label)) for at in group.anaphors)
    spans = sorted((*(named.span for named in group.names), *anaphors), key=lambda s: s.start)
    return Entity(name, label, tuple(spans), kb_id, anaphors=anaphors)


def _as_a_name(named: Named) -> tuple[bool, int, bool, int]:
    """The fullest name is best, then one that is not all capitals, then the first. A person's that
    starts or ends in lower case has probably taken in another word."""
    size, words = len(named.name.words) + bool(named.name.suffix), named.text.split() or [""]
    is_clean = named.kind != PERSON or not (words[0].islower() or words[-1].islower())
    return is_clean, size, not named.text.isupper(), -named.start


def _own_ending(passage: Passage, fullest: Named, group: Group) -> str:
    """The "'s" of a name such as "McDonald's": it is always there, and somewhere owns nothing."""
    if fullest.kind != ORGANISATION:
        return ""
    ending, is_own = "", has_own_possessive(fullest.name)
    for named in (other for other in group.names if other.name == fullest.name):
        is_inside = named.text.lower().endswith(POSSESSIVE_ENDINGS)
        if not (is_inside or passage.words[named.end] in POSSESSIVE_ENDINGS):
            return ""
        ending = named.text[-2:] if is_inside else passage.doc[named.end].text
        is_own |= is_inside and not passage.owns_something(named.end - 1)
    return ending if is_own else ""
