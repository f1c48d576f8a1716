"""The general pipeline on KnowledgeNet, on FREDA's held-out fifth, on CoNLL04, and on news.

python -m benchmarks.general NLTK_DATA [--pipeline PIPELINE] [--split dev]
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import spacy
from spacy.language import Language
from spacy.scorer import PRFScore

from general import freda, knowledgenet
from general.judged import Sentence
from scripts import corpora
from scripts.arguments import arguments
from spacy_lrfr.corpora import read_corpus, to_doc

from . import reuters, runs

_TYPES = {"Peop": "PERSON", "Org": "ORG", "Loc": "GPE"}
_LABELS = {"works_for": "Work_For", "founded": "Work_For", "based_in": "OrgBased_In"}
_LABELS |= {"lives_in": "Live_In", "born_in": "Live_In"}
_NO_NAME = re.compile(
    r"[^A-Z\d]*|(I|He|She|It|We|They|You|His|Her|Its|My|Our|Their|Who|This|The)( [a-z][a-z ]*)?"
)

Place = tuple[int, int]


def on_knowledgenet(nlp: Language, split: str) -> dict[str, PRFScore]:
    """Sentence by sentence, for the labels that each was judged for. Spans match if they overlap,
    and only facts between names or dates count."""
    sentences = list(knowledgenet.sentences(split))
    scores: dict[str, PRFScore] = defaultdict(PRFScore, all=PRFScore())
    for sentence, doc in zip(sentences, nlp.pipe(s.text for s in sentences), strict=True):
        found = set()
        for r in doc._.lrfr_relations:
            head, tail = ((span.start_char, span.end_char) for span in (r.head, r.tail))
            found.add(
                (tail, "subsidiary_of", head) if r.label == "acquired" else (head, r.label, tail)
            )
        stated = {
            (sentence.entities[h][0], x, sentence.entities[t][0]) for h, x, t in sentence.facts
        }
        for label in sentence.judged:
            gold, given = (_between_names(facts, label, sentence) for facts in (stated, found))
            if label == "married_to":
                gold, given = ({tuple(sorted(pair)) for pair in each} for each in (gold, given))
            for score in (scores[label], *[scores["all"]] * (label != "died_on")):
                right = sum(any(_overlap(pair, other) for other in given) for pair in gold)
                score.tp, score.fn = score.tp + right, score.fn + len(gold) - right
                score.fp += sum(not any(_overlap(pair, other) for other in gold) for pair in given)
    return scores


def _between_names(
    facts: set[tuple[Place, str, Place]], label: str, sentence: Sentence
) -> set[tuple]:
    pairs = {(head, tail) for head, name, tail in facts if name == label}
    return {
        pair for pair in pairs if not any(_NO_NAME.fullmatch(sentence.text, *end) for end in pair)
    }


def _overlap(one: tuple, other: tuple) -> bool:
    return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(one, other, strict=True))


def on_conll04(nlp: Language, split: str) -> dict[str, PRFScore]:
    """With gold mentions, over the three relations that the two have in common."""
    documents = read_corpus(corpora.path("conll04", split)).documents
    given = (
        replace(
            d,
            relations=[],
            mentions=[
                replace(m, label=_TYPES[m.label]) for m in d.mentions or () if m.label in _TYPES
            ],
        )
        for d in documents
    )
    scores = {name: PRFScore() for name in ("all", *_LABELS.values())}
    for document, doc in zip(documents, nlp.pipe(to_doc(d, nlp) for d in given), strict=True):
        gold = {(link.head.start, link.tail.start, link.label) for link in document.relations}
        found = {
            (r.head.start_char, r.tail.start_char, _LABELS.get(r.label))
            for r in doc._.lrfr_relations
        }
        for name, score in scores.items():
            wanted = set(_LABELS.values()) if name == "all" else {name}
            score.score_set(*({key for key in keys if key[2] in wanted} for keys in (found, gold)))
    return scores


def _print(title: str, scores: dict[str, PRFScore]) -> None:
    rows = [
        [name, *(runs.percent([x]) for x in (s.precision, s.recall, s.fscore))]
        for name, s in scores.items()
    ]
    runs.print_table([title, "Precision", "Recall", "F1"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path, help="a folder that has corpora/reuters and abc")
    parser.add_argument("--pipeline", default=runs.WORK / "general")
    parser.add_argument("--split", default="test", help="of the three corpora")
    options = parser.parse_args(arguments())
    nlp = spacy.load(options.pipeline)
    _print("KnowledgeNet", on_knowledgenet(nlp, options.split))
    _print("CoNLL04", on_conll04(nlp, options.split))
    scores = freda.scores(nlp, options.split)
    _print("FREDA", scores)
    first = [score.fscore for name, score in scores.items() if name != "died_on"]
    print("Macro-F1 without died_on:", runs.percent([mean(first)]))
    runs.print_row("Reuters", reuters.measure(nlp, options.nltk_data / "corpora" / "reuters"))
    runs.print_row("ABC", reuters.false_relations(nlp, options.nltk_data / "corpora" / "abc"))


if __name__ == "__main__":
    main()
