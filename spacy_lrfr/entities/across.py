"""Joins the names of many documents into entities. docs/graph.md gives examples.

Variants are grouped by keys and never compared in pairs, so the cost is linear.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from spacy.lang.en.tokenizer_exceptions import TOKENIZER_EXCEPTIONS
from spacy.symbols import NORM

from .names import Name, initials, parse_name, plain, spelling_key
from .spellings import Spellings, Variant
from .words import (
    COMPANY_ENDINGS,
    COMPANY_NOUNS,
    COUNTRY_NAMES,
    ENGLISH_LEGAL_FORMS,
    EVERYDAY_ABBREVIATIONS,
    INSTITUTIONS,
    NOT_COUNTRIES,
    ORGANISATION,
    PARENT_FIRMS,
    PERSON,
    PLACE,
    SAME_WORDS,
    STATE_CODES,
    TRADE_WORDS,
    UNIT_WORDS,
    VALUE,
    kind_of,
)

_MAJORITY = 2  # a type overrules another that has at most half as many mentions
_LONGEST_INITIALS = 4  # a longer word in capitals is taken for a headline's
_MOST_COMPARED = 20  # variants of one name, which keeps the cost linear
_GENERIC = INSTITUTIONS | COMPANY_NOUNS | COMPANY_ENDINGS | TRADE_WORDS
# spaCy knows that "Calif." is "California". Three states share their names with other places.
_STATES = {
    short.replace(".", ""): token[NORM]
    for short, (token, *_) in TOKENIZER_EXCEPTIONS.items()
    if short.endswith(".") and token.get(NORM, "").istitle()
    if token[NORM] not in ("Georgia", "New York", "Washington")
} | STATE_CODES
# Each of these has both a University of X and an X University, or more than one of either.
_WITH_RIVAL_UNIVERSITIES = {"miami", "york", "washington", "victoria", "newcastle", "georgia"}
_WITH_RIVAL_UNIVERSITIES |= {state.lower() for state in _STATES.values()}


class JoinedEntity(NamedTuple):
    name: str
    type: str
    kb_id: str
    aliases: tuple[str, ...]  # the commonest first


class Joined:
    """The entities of all the documents in `spellings`. Each goes by one of its variants."""

    def __init__(self, spellings: Spellings) -> None:
        self._spellings = spellings
        self._parents = array("q", range(len(spellings)))
        self._members: dict[int, list[int]] = {}  # of the entities that have several variants
        # What no two variants of an entity may differ in: the user's row, and the kb_id.
        self._marks: dict[int, tuple[str, str]] = {}
        self._join_identified()
        self._kinds = self._overruled_kinds()
        self._join_other_names(self._join_alike())

    def root(self, variant: int) -> int:
        """The variant that stands for this one's entity."""
        parents = self._parents
        while parents[variant] != variant:
            variant = parents[variant]
        return variant

    def entity(self, root: int) -> JoinedEntity:
        spellings, members = self._spellings, self._members.get(root, [root])
        if len(members) == 1 and root not in spellings.aliases:
            variant = spellings[root]
            return JoinedEntity(variant.name, variant.type, variant.kb_id, ())
        names, aliases, types, former = Counter[str](), Counter[str](), Counter[str](), set[str]()
        for number in members:
            variant, count = spellings[number], spellings.mentions[number]
            names[variant.name] += count
            types[variant.type] += count
            aliases.update(spellings.aliases.get(number, ()))
            former.update(spellings.former.get(number, ()))
        row, kb_id = self._marks.get(root, ("", ""))
        label = max(types, key=lambda label: (bool(label), types[label]))
        if row:
            known = spellings.known.names[int(row)]
            name, label = known.name, known.label_for(label)
        else:
            name = _best_name(names, aliases, former, kind_of(label))
        aliases.update(names)
        others = tuple(alias for alias, _ in aliases.most_common() if alias != name)
        return JoinedEntity(name, label, kb_id, others)

    def _join(self, one: int, other: int, *, is_forced: bool = False) -> None:
        one, other = self.root(one), self.root(other)
        if one == other or not (is_forced or self._fit([one, other])):
            return
        if len(self._members.get(one, ())) < len(self._members.get(other, ())):
            one, other = other, one
        self._parents[other] = one
        self._members.setdefault(one, [one]).extend(self._members.pop(other, [other]))
        if other in self._marks:
            (row, kb_id), own = self._marks.pop(other), self._marks.get(one, ("", ""))
            self._marks[one] = own[0] or row, own[1] or kb_id

    def _fit(self, variants: Iterable[int]) -> bool:
        marks = [self._marks[root] for root in map(self.root, variants) if root in self._marks]
        return all(len(set(values) - {""}) < 2 for values in zip(*marks, strict=True))

    def _join_all(self, variants: Sequence[int]) -> None:
        """Where the user or a linker has told some apart, the rest could be any of them."""
        if not self._fit(variants):
            variants = [variant for variant in variants if self.root(variant) not in self._marks]
        for variant in variants[1:]:
            self._join(variants[0], variant)

    def _join_identified(self) -> None:
        for number, variant in enumerate(self._spellings):
            if variant.row or variant.kb_id:
                self._marks[number] = variant.row, variant.kb_id
        marks = list(self._marks.items())
        for part in (0, 1):
            _, groups = _grouped((mark[part], number) for number, mark in marks if mark[part])
            for first, *others in groups:
                for other in others:
                    self._join(first, other, is_forced=part == 0)

    def _related(self, pairs: set[tuple[int, int]]) -> set[tuple[int, int]]:
        """Those pairs of entities that some relation joins. Nothing is related to itself."""
        if not pairs:
            return set()
        heads, tails = map(self.root, self._spellings.heads), map(self.root, self._spellings.tails)
        related = zip(heads, tails, strict=True)
        return {pair for ends in related for pair in (ends, ends[::-1]) if pair in pairs}

    # Types

    def _overruled_kinds(self) -> dict[int, str]:
        """The right kind for each variant whose type a minority of a name's mentions have."""
        spellings = self._spellings
        _, groups = _grouped(
            (" ".join(parse_name(variant.name, ORGANISATION).words), number)
            for number, variant in enumerate(spellings)
            if not variant.scope and kind_of(variant.type) != VALUE
        )
        rulings: dict[int, tuple[str, list[int]]] = {}
        for group in groups:
            kinds = {number: kind_of(spellings[number].type) for number in group}
            counts, bare = Counter[str](), Counter[str]()  # the second has those with no legal form
            for number, kind in kinds.items():
                name = parse_name(spellings[number].name, ORGANISATION)
                counts[kind] += spellings.mentions[number]
                bare[kind] += 0 if name.suffix else spellings.mentions[number]
            ((best, _),) = counts.most_common(1)
            # Many places and firms bear a person's given name or surname.
            is_one_word = len(name.words) == 1
            if best == PERSON and is_one_word:
                continue
            majority = [number for number in group if kinds[number] == best]
            for number, kind in kinds.items():
                most = (bare if kind == PERSON and is_one_word else counts)[best]
                is_outvoted = kind != best and most >= _MAJORITY * counts[kind]
                is_shown = number in spellings.people or _shows_its_kind(spellings[number], kind)
                if is_outvoted and not is_shown:
                    rulings[number] = best, majority[:_MOST_COMPARED]
        pairs = {
            number: {(self.root(number), self.root(other)) for other in majority}
            for number, (_, majority) in rulings.items()
        }
        related = self._related(set().union(*pairs.values()))  # as in "Phoenix based_in Phoenix"
        return {n: kind for n, (kind, _) in rulings.items() if related.isdisjoint(pairs[n])}

    def _kind(self, number: int, variant: Variant) -> str:
        if variant.row and not variant.type and not self._spellings.mentions[number]:
            return ORGANISATION  # so that a listed name with no type takes its legal forms
        return self._kinds.get(number) or kind_of(variant.type)

    # Spellings

    def _join_alike(self) -> dict[str, int]:
        """Join the variants that share a key. Returns a variant for each key."""
        firsts, groups = _grouped(
            (variant.scope + _key(variant.name, self._kind(number, variant)), number)
            for number, variant in enumerate(self._spellings)
        )
        for group in groups:
            if self._kind(group[0], self._spellings[group[0]]) == ORGANISATION:
                self._join_firms(group)
            else:
                self._join_all(group)
        return firsts

    def _join_firms(self, group: list[int]) -> None:
        """Legal forms do not count, unless they show two firms: as "Merck & Co" and "Merck KGaA"
        do, or two that one document uses. The bare name is then the commonest."""
        spellings, by_form = self._spellings, defaultdict(list)
        for number in group:
            name = parse_name(spellings[number].name, ORGANISATION)
            by_form[name.suffix].append(number)
        for variants in by_form.values():
            self._join_all(variants)
        bare, firms = by_form.pop("", []), defaultdict[Hashable, list[int]](list)
        for form, variants in by_form.items():
            is_english = form.split()[-1] in ENGLISH_LEGAL_FORMS
            firms[form if name.words in spellings.shared_by_firms else is_english] += variants
        for variants in firms.values():
            self._join_all(variants)
        if bare and firms and self._fit(group):
            commonest = max(firms.values(), key=lambda v: sum(spellings.mentions[n] for n in v))
            self._join_all([*commonest, *bare])

    # What one document says of a name holds in the others

    def _claims(self, firsts: dict[str, int]) -> Iterator[tuple[int, int, Name]]:
        """Each variant, another that a document also calls by its name, and that name."""
        for number, aliases in self._spellings.aliases.items():
            variant = self._spellings[number]
            kind = self._kind(number, variant)
            if kind == PERSON and any(parse_name(n, kind).suffix for n in (variant.name, *aliases)):
                continue  # "Jr." shows that a relative has the same names
            for alias in (alias for alias in aliases if _is_telling(alias, variant.name, kind)):
                name = parse_name(alias, kind)
                # A recogniser often mistypes an abbreviation.
                for other_kind in {kind, ORGANISATION} if name.letters else {kind}:
                    other = firsts.get(_key(alias, other_kind))
                    if other is not None and self._is_written_as(other, name, kind):
                        yield other, number, name

    def _is_written_as(self, number: int, alias: Name, kind: str) -> bool:
        """ "Star" is not "STAR", and "Progressive Corp" is more than any firm's "Progressive"."""
        members = self._members.get(self.root(number), [number])[:_MOST_COMPARED]
        names = [parse_name(self._spellings[member].name, kind) for member in members]
        if alias.letters:
            return any(name.letters for name in names)
        return bool(alias.suffix) or not any(name.suffix for name in names)

    def _join_other_names(self, firsts: dict[str, int]) -> None:
        """Join a variant to the one entity that documents also call by its name."""
        claims: dict[int, list[int]] = defaultdict(list)
        abbreviations, words = set(), {}
        for other, number, name in self._claims(firsts):
            claims[other].append(number)
            if name.letters:
                abbreviations.add(other)
            elif len(name.words) == 1 and name.words[0] not in PARENT_FIRMS:
                words[f"{ORGANISATION}:{name.words[0]}"] = other
        for key, number in firsts.items() if words else ():
            # "Commerce" may be the Commerce Department, though a text calls Commerce Bank so.
            word, _, rest = key.partition(" ")
            if rest and word in words and UNIT_WORDS.isdisjoint(rest.split()):
                claims[words[word]].append(number)
        pairs = {
            (self.root(other), self.root(number))
            for other, numbers in claims.items()
            for number in numbers
            if other not in abbreviations
        }
        related = self._related(pairs)  # as in "Google subsidiary_of Alphabet"
        claims = {
            other: numbers
            for other, numbers in claims.items()
            if related.isdisjoint((self.root(other), self.root(number)) for number in numbers)
        }
        for _ in range(2):  # two that claim a name may turn out to be one
            for other, numbers in claims.items():
                claimants = set(map(self.root, numbers)) - {self.root(other)}
                if len(claimants) == 1:
                    self._join(claimants.pop(), other)


def _grouped(items: Iterable[tuple[str, int]]) -> tuple[dict[str, int], Iterator[list[int]]]:
    """The first number of each key, and the numbers of each key that has several."""
    firsts: dict[str, int] = {}
    groups: dict[int, list[int]] = {}
    for key, number in items:
        first = firsts.setdefault(key, number)
        if first != number:
            groups.setdefault(first, [first]).append(number)
    return firsts, iter(groups.values())


def _key(text: str, kind: str) -> str:
    """What the spellings of one name share."""
    if kind not in (PERSON, ORGANISATION, PLACE):
        return f"{kind}:{spelling_key(text)}"
    name = parse_name(_STATES.get(text.replace(".", ""), text) if kind == PLACE else text, kind)
    if kind == PERSON:
        # With one word, only the title tells "Mr Kane" from "Mrs Kane".
        words = name.words if len(name.words) > 1 else spelling_key(text).replace(".", "").split()
        return f"{kind}:{' '.join(words)} {name.suffix}"
    key = _words_key(name)
    if kind == PLACE:
        return f"{kind}:{_countries().get(key, key)}"
    town = key.removeprefix("university of ")
    if town != key and " " not in town and town not in _WITH_RIVAL_UNIVERSITIES:
        key = f"{town} university"
    return f"{kind}:{key.removesuffix(' com')}"


def _words_key(name: Name) -> str:
    return " ".join(SAME_WORDS.get(word, word) for word in name.words)


@cache
def _countries() -> dict[str, str]:
    """From the key of each name of a country to that of its usual one."""
    from countryinfo import CountryInfo  # here, since only a graph needs it

    listed = [(c["name"], c.get("altSpellings", [])) for c in CountryInfo("France").all().values()]
    countries: dict[str, str] = {}
    for usual, others in (*COUNTRY_NAMES.items(), *listed):
        key = _words_key(parse_name(usual, PLACE))
        names = [parse_name(text, PLACE) for text in (usual, *others)]
        # Codes such as "CA" and "IN" are also states and words. Initials such as "UAE" are not.
        spelt = {form for name in names for form in initials(name) if len(form) > 2}
        for name in names:
            is_code = name.letters and name.letters not in spelt and usual not in COUNTRY_NAMES
            if not is_code and _words_key(name) not in NOT_COUNTRIES:
                countries.setdefault(_words_key(name), countries.get(key, key))
    return countries


def _shows_its_kind(variant: Variant, kind: str) -> bool:
    """Whether more than a recogniser's guess speaks for it."""
    if variant.row or variant.kb_id:
        return True
    if kind == ORGANISATION:
        return bool(parse_name(variant.name, kind).suffix)
    return kind == PLACE and _words_key(parse_name(variant.name, kind)) in _countries()


def _is_telling(alias: str, full: str, kind: str) -> bool:
    """Whether what one document calls an entity is likely to mean it in another too."""
    if kind == VALUE:
        return False
    short, name = parse_name(alias, kind), parse_name(full, kind)
    if kind == PERSON:
        return len(short.words) > 1 and len(short.words[0]) > 1
    if short.letters in EVERYDAY_ABBREVIATIONS:
        return EVERYDAY_ABBREVIATIONS[short.letters] == " ".join(name.words)
    if set(short.words) <= _GENERIC or kind == PLACE and _words_key(short) in _countries():
        return False
    if set(short.words) < set(name.words):
        return set(name.words) - set(short.words) <= COMPANY_ENDINGS | TRADE_WORDS
    return True


def _best_name(names: Counter[str], aliases: Counter[str], former: set[str], kind: str) -> str:
    """The commonest full name that is not a former one. `names` are the documents' own choices."""
    parsed = {text: parse_name(text, kind) for text in (*names, *aliases)}
    outdated = {parse_name(text, kind).words for text in former}
    abbreviations = {name.words for name in parsed.values() if name.letters}
    present = (name.words for text, name in parsed.items() if text in names)
    longer = [set(words) - {"com"} for words in present if words not in outdated]

    def rank(text: str) -> tuple:
        words = parsed[text].words
        may_be_short = kind == ORGANISATION or kind == PERSON and len(words) == 1
        may_be_short &= not parsed[text].suffix
        is_short = may_be_short and any(set(words) < other for other in longer[:_MOST_COMPARED])
        if "".join(words) in EVERYDAY_ABBREVIATIONS:
            is_miscased = not text.isupper()
        else:
            is_miscased = text.islower() or text.isupper() and len(text) > _LONGEST_INITIALS
        is_short |= kind == PLACE and text.replace(".", "") in _STATES
        is_full = not is_short and words not in abbreviations
        is_bare = plain(text.lower()) == text.lower()  # of "The" and "'s"
        is_present = words not in outdated
        return is_present, text in names, is_full, not is_miscased, names[text], is_bare, len(text)

    return max(parsed, key=rank)
