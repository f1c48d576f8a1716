"""Finds the people whom a recogniser took for something else, as it often does a bare surname."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from .joining import Named
from .passages import LONGEST_SENTENCE, POSSESSOR, SUBJECT, Passage
from .words import (
    CAREER_VERBS,
    COMPANY_NOUNS,
    COMPANY_ONLY_VERBS,
    COMPANY_VERBS,
    COURTESY_TITLES,
    HUMAN_NOUNS,
    HUMAN_PASSIVES,
    HUMAN_POSSESSIONS,
    HUMAN_VERBS,
    INSTITUTIONS,
    ORGANISATION,
    PERSON,
    PLACE,
    PRONOUNS,
    SAYING_VERBS,
)

_TIMES = ("DATE", "TIME")
_LONGEST_NAME = 3  # words
_MOST_SENTENCES = 4  # before a pronoun, in which another person could be the one that it means


def mistyped_people(passage: Passage, mentions: Sequence[Named]) -> set[str]:
    """The texts of such mentions. One that is also used as a company's is not."""
    suspects: dict[str, list[Named]] = defaultdict(list)
    for named in mentions:
        if named.kind != PERSON and _may_be_personal(passage, named):
            suspects[named.text].append(named)
    if not suspects:
        return set()
    evidence = _Evidence(passage, mentions)
    return {text for text, spelling in suspects.items() if evidence.show_person(spelling)}


def is_surely_person(title: str, following: Sequence[str], kind: str, *, is_surname: bool) -> bool:
    """Whether a name is a person's, whatever else a list of names may call so.

    title, following: the word before it and the two after it, in lower case.
    is_surname: whether it is the last word of a person's name elsewhere in the text.
    """
    is_personal = kind == PERSON or _is_said_of_people(following)
    return title in COURTESY_TITLES or is_surname and is_personal


def _is_said_of_people(following: Sequence[str]) -> bool:
    """Whether the words after a name, such as "was born", fit only a person."""
    first, second, *_ = *following, "", ""
    return first in HUMAN_VERBS or first == "was" and second in HUMAN_PASSIVES


def _may_be_personal(passage: Passage, named: Named) -> bool:
    name = named.name
    if named.kind not in (ORGANISATION, PLACE):  # such as a product or a nationality
        is_proper = named.end - named.start == 1 and passage.tags[named.start] == "NNP"
        if not (is_proper and named.text.istitle() and named.label.upper() not in _TIMES):
            return False
    has_article = "the" in (passage.words[named.start - 1], passage.words[named.start])
    is_corporate = name.suffix or name.letters or not INSTITUTIONS.isdisjoint(name.words)
    return len(name.words) <= _LONGEST_NAME and not (has_article or is_corporate)


class _Evidence:
    def __init__(self, passage: Passage, mentions: Sequence[Named]) -> None:
        self.passage = passage
        people = [named for named in mentions if named.kind == PERSON]
        self.person_starts = [named.start for named in people]
        self.person_texts = {named.text for named in people}
        self.bearers: dict[str, set[int]] = defaultdict(set)  # sentences, by a full name's surname
        for named in people:
            if len(named.name.words) > 1:
                self.bearers[named.name.words[-1]].add(passage.sentences[named.start])
        names = (named.name for named in mentions if named.kind == ORGANISATION)
        self.in_companies = {name.words[0] for name in names if name.suffix or name.words[1:]}
        self.with_he_or_she, self.with_it = set[int](), set[int]()
        for word, sentence in zip(passage.words, passage.sentences, strict=False):
            if word in PRONOUNS:
                (self.with_he_or_she if PRONOUNS[word] else self.with_it).add(sentence)

    def show_person(self, spelling: list[Named]) -> bool:
        if any(self._acts_as_person(named) for named in spelling):
            return not any(self._verb(named) in COMPANY_ONLY_VERBS for named in spelling)
        if self._is_surname(spelling):
            is_likely = spelling[0].text in self.person_texts or any(map(self._may_act, spelling))
        else:
            is_likely = any(map(self._alone_fits_pronoun, spelling))
        return is_likely and not any(map(self._acts_as_thing, spelling))

    def _verb(self, named: Named) -> str:
        """The verb whose subject the name is; where the parse shows none, the next word."""
        passage = self.passage
        root = passage.root(named.start, named.end)
        is_subject = passage.arcs[root] in ("nsubj", "nsubjpass")
        return passage.words[passage.heads[root] if is_subject else named.end]

    def _acts_as_person(self, named: Named) -> bool:
        """As the name does in "Meigs married", "Meigs was a painter" and "Meigs's wife"."""
        passage, words = self.passage, self.passage.words
        root = passage.root(named.start, named.end)
        arc, head = passage.arcs[root], passage.heads[root]
        if arc == "poss":
            return named.kind == ORGANISATION and words[head] in HUMAN_POSSESSIONS
        if arc == "appos":
            return words[head] in HUMAN_NOUNS and head == named.start - 1
        if arc not in ("nsubj", "nsubjpass"):
            # Without a sound parse, only a name that opens its clause is taken for a subject.
            opens = words[passage.beside(named.start, -1)] in ("", ",")
            return opens and _is_said_of_people(words[named.end : named.end + 2])
        return (
            words[head] in (HUMAN_VERBS if arc == "nsubj" else HUMAN_PASSIVES)
            or words[passage.child(head, "conj")] in HUMAN_VERBS
            or words[passage.child(head, "attr")] in HUMAN_NOUNS
            or words[passage.child(root, "appos")] in HUMAN_NOUNS
            or words[passage.child(root, "conj")] in HUMAN_POSSESSIONS
        )

    def _is_surname(self, spelling: list[Named]) -> bool:
        """Whether a person who was named earlier bears it. "Ford" is not Henry Ford if the two
        share a sentence, or if the Doc names Ford Motor."""
        word, *others = spelling[0].name.words
        if others or word in self.in_companies or not (bearers := self.bearers.get(word)):
            return False
        sentences = [self.passage.sentences[named.start] for named in spelling]
        return min(bearers) < sentences[0] and bearers.isdisjoint(sentences)

    def _may_act(self, named: Named) -> bool:
        verb, sentence = self._verb(named), self.passage.sentences[named.start]
        return verb in CAREER_VERBS or verb in SAYING_VERBS or sentence in self.with_he_or_she

    def _alone_fits_pronoun(self, named: Named) -> bool:
        """As in "Snyder left in 1950, when he ...", where no person has been named of late."""
        sentences = self.passage.sentences
        sentence = sentences[named.start]
        if sentence not in self.with_he_or_she:
            return False
        if self._verb(named) not in CAREER_VERBS and not self._governs_pronoun(named):
            return False
        earlier = bisect_left(self.person_starts, named.start)
        return (
            not earlier or sentence - sentences[self.person_starts[earlier - 1]] > _MOST_SENTENCES
        )

    def _governs_pronoun(self, named: Named) -> bool:
        """Whether a name of one word is the subject of a verb above "he", "she" or a possessive."""
        passage, start = self.passage, named.start
        if named.end - start > 1 or passage.arcs[start] not in ("nsubj", "nsubjpass"):
            return False
        return any(
            PRONOUNS.get(word)
            and passage.role(token, token + 1) in (SUBJECT, POSSESSOR)
            and passage.heads[start] in passage.ancestors(token)
            for token, word in enumerate(passage.words[start : start + LONGEST_SENTENCE], start)
        )

    def _acts_as_thing(self, named: Named) -> bool:
        passage, words = self.passage, self.passage.words
        root, verb = passage.root(named.start, named.end), self._verb(named)
        sentence = passage.sentences[named.start]
        return (
            words[named.start - 1] in ("at", "in")
            or verb in COMPANY_VERBS
            or passage.arcs[root] == "compound"
            or words[passage.child(passage.heads[root], "attr")] in COMPANY_NOUNS
            or (sentence in self.with_it and sentence not in self.with_he_or_she)
        )
