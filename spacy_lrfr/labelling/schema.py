"""A schema: types of mention and relations between them, each said in words."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import srsly

from ..corpora.labels import means_no_relation, plain_label
from ..errors import LrfrError
from ..files.reading import read_text
from ..records.fields import brief

SchemaSource = str | os.PathLike | Mapping[str, Any]

_KEYS = ("head", "tail", "says", "rivals", "symmetric")
_TYPE_KEYS = ("says", "examples", "terms")
_SLOT = re.compile(r"\{([^{}]*)\}")
_EXAMPLE = 'works_for: {head: [PERSON], tail: [ORG], says: ["{head} works for {tail}."]}'
_TYPE_EXAMPLE = 'DRUG: {says: ["{mention} is a drug."], examples: [aspirin, lithium]}'
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def filled(statement: str, **names: str) -> str:
    """In one pass, so that braces in a mention's text stay text."""
    return _SLOT.sub(lambda slot: names[slot[1]], statement)


@dataclass(frozen=True)
class MentionType:
    """A type of the schema's own. Its `terms` are taken as true, and a teacher finds others if it
    has `says`."""

    name: str
    says: tuple[str, ...]
    examples: tuple[str, ...]
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Definition:
    """One relation between some types. It holds if the text entails any of `says`, and none of
    `rivals` more surely. A label may have several."""

    label: str
    head: tuple[str, ...]
    tail: tuple[str, ...]
    says: tuple[str, ...]
    symmetric: bool = False
    rivals: tuple[str, ...] = ()

    def takes(self, head_type: str, tail_type: str) -> bool:
        return head_type in self.head and tail_type in self.tail


@dataclass(frozen=True)
class Schema:
    """The types and relations that a user has described for a teacher."""

    name: str  # for messages
    relations: tuple[Definition, ...]
    own_types: tuple[MentionType, ...] = ()

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(relation.label for relation in self.relations))

    @property
    def types(self) -> set[str]:
        named = {kind for relation in self.relations for kind in relation.head + relation.tail}
        return named | {kind.name for kind in self.own_types}

    def check_types(self, known: Collection[str]) -> None:
        """`known` are the types that the texts bring, and those that the pipeline can find."""
        known = {*known, *(kind.name for kind in self.own_types)}
        for relation in self.relations:
            for kind in relation.head + relation.tail:
                if kind not in known:
                    raise LrfrError(
                        f"{self.name}: '{relation.label}' names the mention type '{kind}', which "
                        "neither the pipeline nor the texts have. The types are: "
                        f"{', '.join(sorted(known)) or 'none'}. Define a type of your own under "
                        f"the key `types`, as in {_TYPE_EXAMPLE}"
                    )


def read_schema(source: SchemaSource) -> Schema:
    """The schema in a YAML or JSON file, or in a dict of the same form."""
    if not isinstance(source, str | os.PathLike):
        return _schema(source, "The schema", Path())
    text = read_text(str(source)).replace("\xa0", " ")  # as pasted from a web page
    try:
        # YAML forbids the tabs that editors indent with.
        return _schema(_parsed(text.expandtabs(2), str(source)), str(source), Path(source).parent)
    except LrfrError as error:
        indents = [re.findall(r"^[ \t]*", line)[0] for line in text.splitlines()]
        tabbed = [number for number, indent in enumerate(indents, 1) if "\t" in indent]
        if not tabbed or not any(" " in indent for indent in indents):
            raise
        raise LrfrError(
            f"{source}, line {tabbed[0]}: a tab indents this line, and spaces indent others, so "
            f"its depth is unclear. Use spaces alone. Read as two spaces, it gives: {error}"
        ) from None


def _schema(content: Any, name: str, folder: Path) -> Schema:
    relations = content.get("relations") if isinstance(content, Mapping) else None
    if not isinstance(relations, Mapping) or not relations:
        raise LrfrError(f"{name} needs the key `relations`, and under it entries like {_EXAMPLE}")
    if strays := [key for key in content if key not in ("relations", "types")]:
        raise LrfrError(f"{name} has {strays} beside `relations`. Indent each relation under it.")
    if not isinstance(types := content.get("types") or {}, Mapping):
        raise LrfrError(f"{name} needs entries like {_TYPE_EXAMPLE} under `types`.")
    definitions, own_types = list[Definition](), []
    try:
        for label, fields in types.items():
            own_types.append(_mention_type(plain_label(str(label)), fields, folder))
        for label, fields in relations.items():
            entries = fields if isinstance(fields, list | tuple) and fields else [fields]
            found = [_definition(plain_label(str(label)), entry) for entry in entries]
            if len({definition.symmetric for definition in found}) > 1:
                raise LrfrError("must be `symmetric` in all of its entries, or in none.")
            definitions += found
    except LrfrError as error:
        raise LrfrError(f"{name}: '{label}' {error}") from None
    return Schema(name, tuple(definitions), tuple(own_types))


def _parsed(text: str, path: str) -> Any:
    try:
        return srsly.yaml_loads(text)
    except ValueError as error:
        cause = error.__context__
        mark, problem = getattr(cause, "problem_mark", None), getattr(cause, "problem", error)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise LrfrError(
            f"{place}: not valid YAML ({problem}). Check the indentation, and that each "
            f"statement has straight quotes around it, as in {_EXAMPLE}"
        ) from None


def _mention_type(name: str, fields: Any, folder: Path) -> MentionType:
    if not (name and isinstance(fields, Mapping) and any(map(fields.get, _TYPE_KEYS))):
        raise LrfrError(f"must be an entry like {_TYPE_EXAMPLE}, or have a list of `terms`.")
    _check_keys(fields, _TYPE_KEYS)
    says, examples, terms = (
        _strings(fields, key, _TYPE_EXAMPLE) if fields.get(key) else [] for key in _TYPE_KEYS
    )
    if isinstance(file := fields.get("terms"), str):
        terms = read_text(str(folder / file)).splitlines()
    examples, terms = (
        [" ".join(term.split()) for term in each if term.strip()] for each in (examples, terms)
    )
    if examples and not says:
        says = [f"{{mention}} is a {name.lower().replace('_', ' ')}."]
    if not (says or terms):
        raise LrfrError("has no terms.")
    statements = tuple(_statement(text, "mention") for text in says)
    return MentionType(name, statements, tuple(examples), tuple(terms))


def _check_keys(fields: Mapping[str, Any], keys: tuple[str, ...]) -> None:
    if unknown := [key for key in fields if key not in keys]:
        raise LrfrError(f"has the unknown key {brief(unknown[0])}. The keys are {keys}.")


def _definition(label: str, fields: Any) -> Definition:
    if not label or means_no_relation(label):
        raise LrfrError('means "no relation", which needs no entry. Remove or rename it.')
    if not isinstance(fields, Mapping):
        raise LrfrError(f"must be an entry like {_EXAMPLE}")
    _check_keys(fields, _KEYS)
    symmetric = _TRUTHS.get(str(fields.get("symmetric", False)).lower())
    if symmetric is None:
        raise LrfrError(f"needs true or false for `symmetric`, got {brief(fields['symmetric'])}.")
    head, tail = (
        tuple(plain_label(kind) for kinds in _strings(fields, side) for kind in kinds.split(","))
        for side in ("head", "tail")
    )
    rivals = _strings(fields, "rivals") if fields.get("rivals") else []
    says, others = (
        tuple(_statement(text, "head", "tail") for text in texts)
        for texts in (_strings(fields, "says"), rivals)
    )
    return Definition(label, head, tail, says, symmetric, others)


def _strings(fields: Mapping[str, Any], key: str, example: str = _EXAMPLE) -> list[str]:
    value = fields.get(key)
    values: list[Any] = list(value) if isinstance(value, list | tuple) else [value]
    if not values or not all(isinstance(item, str) for item in values):
        raise LrfrError(f"needs a list of strings under `{key}`, as in {example}")
    return values


def _statement(text: str, *wanted: str) -> str:
    text = " ".join(text.split()).strip("“”")
    slots = set(_SLOT.findall(text))
    for name in wanted:
        if name not in slots:
            raise LrfrError(f"has a statement without {{{name}}}: {brief(text)}.")
    for name in slots.difference(wanted):
        known = " and ".join(f"{{{slot}}}" for slot in wanted)
        raise LrfrError(f"has a statement with {{{name}}}; only {known} can be filled.")
    return text
