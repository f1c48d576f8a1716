"""Print the relations, attachments and senses that a pipeline finds in each line of a file."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc


def findings(doc: Doc) -> Iterator[tuple[str, str, float]]:
    for r in doc._.lrfr_relations:
        yield "relation", f"{r.head} --{r.label}--> {r.tail}", r.score
    for a in doc._.lrfr_attachments:
        yield "attachment", f"{doc[a.preposition.i : a.preposition.i + 3]}... -> {a.head}", a.score
    for s in doc._.lrfr_senses:
        start, end = s.preposition.start, s.preposition.end
        yield "sense", f"{doc[start : end + 2]}...: {s.label}", s.score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("text", type=Path)
    arguments = parser.parse_args()
    lines = arguments.text.read_text(encoding="utf-8").splitlines()
    for doc in spacy.load(arguments.pipeline).pipe(filter(None, lines)):
        print(f"\n{doc.text}")
        for kind, description, score in findings(doc):
            print(f"  {kind:<11}{description:<58} {score:.2f}")
    print(f'\nTo use this pipeline: nlp = spacy.load("{arguments.pipeline}")')


if __name__ == "__main__":
    main()
