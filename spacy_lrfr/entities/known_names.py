"""The user's own table of names, types, aliases and ids. docs/extract.md gives its format."""

import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..corpora.tables import Table, is_workbook, sheet_tables, text_table, workbook_sheets
from ..errors import LrfrError
from ..files.reading import decode, read_bytes, split_lines
from ..records.fields import brief
from .names import clean_name, parse_name, spelling_key
from .words import GENERATIONS, LEGAL_FORMS, ORGANISATION, PERSON, PLACE, kind_of

# The headings of each column, in lower case and with letters only, so "Alias 2" is "alias".
_HEADINGS = {
    "name": "name names entity entityname fullname canonical canonicalname",
    "type": "type types label entitytype",
    "aliases": "aliases alias aka alsoknownas othernames synonyms",
    "id": "id ids kbid entityid identifier",
}
_COLUMNS = {heading: column for column, text in _HEADINGS.items() for heading in text.split()}
_SEPARATOR = re.compile(r"[;|\r\n]")
_COLUMNS_ADVICE = "Head its columns name, type, aliases and id; only name is needed."


class KnownName(NamedTuple):
    """One entity that the user has listed. Its `type` and `id` may be empty."""

    name: str
    type: str = ""
    aliases: tuple[str, ...] = ()
    id: str = ""

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.name, *self.aliases

    def label_for(self, found: str) -> str:
        """The type of a mention of it. A recogniser's "ORG" stays where the list says "company"."""
        return found if not self.type or kind_of(self.type) == kind_of(found) else self.type


NamesSource = str | PathLike | Iterable[KnownName | Mapping[str, Any] | str]
_Row = tuple[str, KnownName]  # after its place, for messages


def read_names(source: NamesSource, encoding: str | None = None) -> list[KnownName]:
    """The entities of a table of names. Rows that have one id, or one name and type, are merged.

    source: a CSV, TSV or .xlsx file, or a file with a name on each line; or else the rows
        themselves, as dicts with the keys "name", "type", "aliases" and "id", or as bare names.
    encoding: that of the file, if it is not UTF-8, UTF-16 or UTF-32.
    """
    if isinstance(source, str | PathLike):
        rows = list(_file_rows(Path(source), encoding))
        if not rows:
            raise LrfrError(f"{source} lists no names.")
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        rows = [_given_row(f"Name {number}", row) for number, row in enumerate(source, 1)]
    else:
        raise LrfrError(f"Names are a file, or a list of dicts with a 'name'; got {brief(source)}.")
    rows = _merged(rows)
    _check_distinct(rows)
    return [known for _, known in rows]


def listed_key(text: str) -> str:
    """What a mention shares with the listed spelling that it is."""
    return spelling_key(text).replace(".", "")


class NameIndex:
    """Finds the listed entity that a mention names."""

    def __init__(self, names: Iterable[KnownName] = ()) -> None:
        self.names = list(names)
        self._by_spelling: dict[str, list[KnownName]] = {}
        self._firms: dict[tuple[str, ...], list[tuple[str, KnownName]]] = {}  # with legal forms
        for known in self.names:
            for key in set(map(listed_key, known.spellings)):
                self._by_spelling.setdefault(key, []).append(known)
            if not known.type or kind_of(known.type) == ORGANISATION:
                for name in (parse_name(text, ORGANISATION) for text in known.spellings):
                    self._firms.setdefault(name.words, []).append((name.suffix, known))

    def find(self, text: str, kind: str, *, is_surely_person: bool = False) -> KnownName | None:
        """A listed type overrules the mention's `kind`, unless the text shows a person, as
        "Mr. Dell" does. Of several entities with this spelling, it is the one of that kind."""
        if not self.names:
            return None
        listed = self._by_spelling.get(listed_key(text)) or self._firms_called(text, kind)
        if len(listed) > 1:
            listed = [known for known in listed if kind_of(known.type) == kind]
        if len(listed) != 1:
            return None
        (known,) = listed
        if is_surely_person and not _may_be_person(known, text):
            return None
        return known

    def _firms_called(self, text: str, kind: str) -> list[KnownName]:
        """Those that differ from the text only in that one of the two has a legal form."""
        name = parse_name(text, ORGANISATION)
        if not name.suffix and kind in (PERSON, PLACE):
            return []
        firms = self._firms.get(name.words, ())
        same = {known for form, known in firms if form == name.suffix}
        return list(same or {known for form, known in firms if not (form and name.suffix)})


def _may_be_person(known: KnownName, text: str) -> bool:
    if known.type:
        return kind_of(known.type) == PERSON
    # With no type to go by, "Dell" may stand for "Michael Dell", but not for "Dell Technologies".
    last_word = spelling_key(known.name).split()[1:][-1:]
    return " " in text.strip() or last_word == [spelling_key(text)]


# Reading


def _column(heading: object) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W\d_]", "", str(heading).casefold()))


def _is_header(cells: list[str]) -> bool:
    columns = list(map(_column, cells))
    # A title such as "Names" may stand above the header, so one cell alone is looked at last.
    return "name" in columns and sum(map(bool, cells)) > 1


def _file_rows(path: Path, encoding: str | None) -> Iterator[_Row]:
    data = read_bytes(path)
    if is_workbook(data):
        tables = sheet_tables(workbook_sheets(data, str(path)), _is_header)
    else:
        tables = [_text_table(decode(data, str(path), encoding), path)]
    for table in [table for table in tables if table.header] or map(_as_one_column, tables):
        yield from _table_rows(table)


def _text_table(text: str, path: Path) -> Table:
    table = text_table(text, str(path), _is_header)
    if table.header:
        return table
    rows = []
    for number, line in enumerate(split_lines(text), 1):
        line = line.strip().rstrip(",;")
        if len(line) > 1 and line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', ""):
            rows.append((number, [line[1:-1].replace('""', '"')]))
        elif line:
            # A comma belongs to a name only with a space after it, as in "Salesforce, Inc.".
            rows.append((number, re.split(r"[\t;|]|,(?! )", line)))
    return Table(str(path), [], rows, [])


def _as_one_column(table: Table) -> Table:
    """A bare list of names, which may have a heading."""
    rows = [(line, [cell for cell in cells if cell.strip()]) for line, cells in table.above]
    for line, cells in rows:
        if len(cells) > 1:
            raise LrfrError(
                f"{table.name} has no column headed 'name', and line {line} has several cells: "
                f"{brief(', '.join(cells))}. {_COLUMNS_ADVICE}"
            )
    headings = [n for n, (_, cells) in enumerate(rows[:20]) if cells and _column(*cells) == "name"]
    return Table(table.name, ["name"], [], rows[headings[0] + 1 :] if headings else rows)


def _table_rows(table: Table) -> Iterator[_Row]:
    # Several columns may be headed "alias", so each heading is made distinct.
    headings = [f"{heading}{n}" if heading else "" for n, heading in enumerate(table.header)]
    below = [row for row in table.below if [cell.strip() for cell in row[1]] != table.header]
    records = list(Table(table.name, headings, [], below).records())
    alias_headings = [heading for heading in headings if _column(heading) == "aliases"]
    cells = (record[heading] for _, record in records for heading in alias_headings)
    are_commas_clear = len(alias_headings) > 1 or any(map(_SEPARATOR.search, cells))
    for line, record in records:
        place = f"{table.name}, line {line}"
        if not are_commas_clear:
            for heading in alias_headings:
                _check_commas(place, record[heading])
        if any(cell.strip() for heading, cell in record.items() if _column(heading)):
            yield _given_row(place, record)


def _check_commas(place: str, aliases: str) -> None:
    for part in aliases.split(",")[1:]:
        word = part.strip().lower().replace(".", "")
        if word not in LEGAL_FORMS and word not in GENERATIONS:
            raise LrfrError(
                f"{place}: {brief(aliases)} may be one alias or several. Put ';' between aliases, "
                "or after the only one."
            )


def _given_row(place: str, row: Any) -> _Row:
    if isinstance(row, KnownName):
        row = row._asdict()
    elif isinstance(row, str):
        row = {"name": row}
    elif not isinstance(row, Mapping):
        raise LrfrError(f"{place}: expected a name, or a dict with a 'name'; got {brief(row)}.")
    values: dict[str, str] = {}
    aliases: list[str] = []
    for heading, value in row.items():
        column = _column(heading)
        if column is None or value is None or value != value:  # pandas has NaN for an empty cell
            continue
        if column != "aliases":
            values.setdefault(column, _text(place, value))
        elif isinstance(value, list | tuple | set):
            aliases += [_text(place, alias) for alias in value]
        else:
            aliases += [_text(place, alias) for alias in _SEPARATOR.split(str(value))]
    if not values.get("name"):
        raise LrfrError(f"{place}: the name is missing.")
    return place, KnownName(aliases=tuple(filter(None, aliases)), **values)


def _text(place: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise LrfrError(f"{place}: expected text, got {brief(value)}.")
    return clean_name(str(value))


def _merged(rows: list[_Row]) -> list[_Row]:
    """People also write a row for each alias, and fill in the type and the id on only one."""
    merged: list[_Row] = []
    numbers: dict[tuple[str, str], list[int]] = {}
    for place, known in rows:
        keys = [("id", known.id)] if known.id else []
        keys.append(("name", spelling_key(known.name)))
        earlier = (n for key in keys for n in numbers.get(key, ()) if _fits(merged[n][1], known))
        number = next(earlier, len(merged))
        if number == len(merged):
            merged.append((place, KnownName(known.name)))
        first_place, first = merged[number]
        aliases = dict.fromkeys((*first.spellings, *known.spellings))
        whole = KnownName(
            first.name, first.type or known.type, (*aliases,)[1:], first.id or known.id
        )
        merged[number] = first_place, whole
        for key in keys:
            numbers.setdefault(key, []).append(number)
    return merged


def _fits(one: KnownName, other: KnownName) -> bool:
    if one.id and other.id:
        return one.id == other.id
    return not (one.type and other.type) or kind_of(one.type) == kind_of(other.type)


def _check_distinct(rows: list[_Row]) -> None:
    """Two entities may share a spelling only if their types tell them apart."""
    owners: dict[str, list[KnownName]] = {}
    for place, known in rows:
        for key, spelling in {listed_key(text): text for text in known.spellings}.items():
            for other in owners.setdefault(key, []):
                if not (known.type and other.type) or kind_of(known.type) == kind_of(other.type):
                    raise LrfrError(
                        f"{place}: '{spelling}' cannot be a name of both {_titled(other)} and "
                        f"{_titled(known)}. Take it from one, or give them different types."
                    )
            owners[key].append(known)


def _titled(known: KnownName) -> str:
    return f"'{known.name}' ({known.id})" if known.id else f"'{known.name}'"
