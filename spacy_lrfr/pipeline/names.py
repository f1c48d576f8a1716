"""`lrfr_names`, which makes mentions of the user's own names. docs/extract.md describes it."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..entities.known_names import KnownName, NameIndex, NamesSource, read_names
from ..entities.matching import NameMatcher
from ..entities.names import spelling_key
from ..entities.words import ORGANISATION, PERSON, PLACE, kind_of
from ..errors import LrfrError, LrfrWarning
from ..files.writing import write_whole

_NAMES_FILE = "aliases.json"
_STOCK_TYPES = {PERSON: "PERSON", ORGANISATION: "ORG", PLACE: "GPE"}
_READERS = {"doc._.lrfr_relations", "doc._.lrfr_entities"}  # what the readers of mentions assign

_Self = TypeVar("_Self", bound="NamesPipe")


def add_names(nlp: Language, names: NamesSource, *, encoding: str | None = None) -> None:
    """Have a pipeline find your own names, and give their entities your names, types and ids.

        spacy_lrfr.add_names(nlp, [{"name": "IBM", "type": "ORG", "aliases": ["Big Blue"]}])

    It adds `lrfr_names` and `lrfr_entities` where they are missing. Both are saved with the names.

    nlp: the pipeline to change.
    names: a CSV, TSV or .xlsx table, or a file with a name on each line; or else the rows, as bare
        names or as dicts with "name", "type", "aliases" and "id".
    encoding: that of the file, if it is not UTF-8, UTF-16 or UTF-32.
    """
    if not isinstance(nlp, Language):
        raise LrfrError(f"nlp must be a spaCy pipeline, got {type(nlp).__name__}.")
    assigned = [set(nlp.get_pipe_meta(name).assigns) for name in nlp.component_names]
    end = next((n for n, written in enumerate(assigned) if written & _READERS), len(assigned))
    finders = [n for n in range(end) if "doc.ents" in assigned[n]]
    types = [label for n in finders for label in getattr(nlp.components[n][1], "labels", ())]
    listed = _with_types(read_names(names, encoding), types)
    steps = {nlp.get_pipe_meta(name).factory: name for name in nlp.component_names}
    ours = [steps[factory] for factory in ("lrfr_names", "lrfr_entities") if factory in steps]
    for name in ours:  # a clash with earlier names raises before anything has changed
        read_names([*nlp.get_pipe(name).names, *listed])  # type: ignore[attr-defined]
    for name in ours:
        nlp.enable_pipe(name)
    if "lrfr_entities" not in steps:
        ours.append(nlp.add_pipe("lrfr_entities").name)  # type: ignore[attr-defined]
    if "lrfr_names" not in steps:
        config = {f"{kind}_type": _type_of(kind, types) for kind in (PERSON, ORGANISATION)}
        nlp.add_pipe("lrfr_names", before=finders[-1] + 1 if finders else end, config=config)
        ours.append("lrfr_names")
    for name in ours:
        nlp.get_pipe(name).add_names(listed)  # type: ignore[attr-defined]


def _type_of(kind: str, types: list[str]) -> str:
    """What the pipeline calls a person, an organisation or a place."""
    stock = _STOCK_TYPES[kind]
    return stock if stock in types else next((t for t in types if kind_of(t) == kind), stock)


def _with_types(names: list[KnownName], types: list[str]) -> list[KnownName]:
    """The names with the pipeline's own word for each type, such as "ORG" for "company"."""
    own = {label.casefold(): label for label in types}
    strange = []
    for label in dict.fromkeys(known.type for known in names if known.type):
        if label.casefold() not in own and types:
            usual = _type_of(kind, types) if (kind := kind_of(label)) in _STOCK_TYPES else ""
            if usual in types:
                own[label.casefold()] = usual
            else:
                strange.append(label)
    if strange:
        warnings.warn(
            f"The pipeline finds no mentions of type {', '.join(map(repr, strange))}, so names of "
            f"that type may get no relations. Its types are {', '.join(sorted(set(types)))}.",
            LrfrWarning,
            stacklevel=3,
        )
    return [known._replace(type=own.get(known.type.casefold(), known.type)) for known in names]


class NamesPipe(Pipe):
    """A component that holds a table of the user's names, and saves nothing else."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._known = NameIndex()

    @property
    def names(self) -> list[KnownName]:
        """The listed entities."""
        return list(self._known.names)

    def add_names(self, names: NamesSource, *, encoding: str | None = None) -> None:
        """Add rows to this component's table. `spacy_lrfr.add_names` describes the arguments."""
        self._known = NameIndex(read_names([*self._known.names, *read_names(names, encoding)]))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return json.dumps([known._asdict() for known in self._known.names], indent=1).encode()

    def from_bytes(self: _Self, data: bytes, *, exclude: Iterable[str] = ()) -> _Self:
        try:
            saved: Any = json.loads(data)
            if isinstance(saved, dict):  # format 2 maps each alias to its entity's name
                saved = [{"name": name, "aliases": [alias]} for alias, name in saved.items()]
            names = [KnownName(**row) for row in saved]
        except (TypeError, ValueError):
            raise LrfrError(f"The saved names of '{self.name}' are damaged.") from None
        # The config's aliases, which were added first, overrule the saved ones.
        owners = {spelling_key(s): k.name for k in self._known.names for s in k.spellings}
        self.add_names(
            known._replace(aliases=tuple(a for a in known.aliases if spelling_key(a) not in owners))
            for known in names
            if owners.get(spelling_key(known.name), known.name) == known.name
        )
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        write_whole(Path(path, _NAMES_FILE), self.to_bytes())

    def from_disk(self: _Self, path: str | Path, *, exclude: Iterable[str] = ()) -> _Self:
        file = Path(path, _NAMES_FILE)
        # There is none if the component was added to a saved pipeline's config.
        return self.from_bytes(file.read_bytes()) if file.exists() else self


class NameRuler(NamesPipe):
    """The pipeline component that puts listed names in `doc.ents`. It follows the recogniser.

    name: its name in the pipeline.
    person_type, organisation_type: for a name that has no type, and that the recogniser missed.
    """

    def __init__(self, name: str, *, person_type: str, organisation_type: str) -> None:
        super().__init__(name)
        self._usual_types = {PERSON: person_type, ORGANISATION: organisation_type}
        self._matcher = NameMatcher(self._known, self._usual_types)

    def add_names(self, names: NamesSource, *, encoding: str | None = None) -> None:
        super().add_names(names, encoding=encoding)
        self._matcher = NameMatcher(self._known, self._usual_types)

    def __call__(self, doc: Doc) -> Doc:
        doc.set_ents(self._matcher.entities(doc))
        return doc


@Language.factory(
    "lrfr_names",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={"person_type": "PERSON", "organisation_type": "ORG"},
)
def make_names(nlp: Language, name: str, person_type: str, organisation_type: str) -> NameRuler:
    return NameRuler(name, person_type=person_type, organisation_type=organisation_type)
