"""Whether the same sentences give the same relations, however they are laid out.

    python -m benchmarks.layouts [knowledgenet:PIPELINE ...] [conll04:PIPELINE ...]

Each layout is scored against the pipeline's own relations in plain paragraphs. A relation is the
same if its label and the words of its two mentions are, so a mention that holds a mark is wrong.
DOCX and PDF files are made by pandoc, the PDF with typst; both programs must be on the PATH.
"""

import argparse
import html
import random
import re
import subprocess
import tempfile
import textwrap
import time
import tracemalloc
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

import spacy_lrfr
from general.knowledgenet import articles
from scripts import corpora
from spacy_lrfr.corpora import read_corpus

from . import raw_text

SENTENCES = 200
_SENTENCES_TO_A_PARAGRAPH, _PARAGRAPHS_TO_A_PAGE = 5, 4
_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b(?![-'.]\w)")
_WHOLE_SENTENCE = re.compile(r"[A-Z][^\[\]<>*_|#`]*[^.]\.")
_HEADINGS = ("Background", "Later years", "Notes on the Sources", "Summary")

Page = list[list[str]]  # paragraphs of sentences
Relations = Counter[tuple[int, str, str, str]]


def knowledgenet() -> list[str]:
    """The sentences of the third fold. The corpus has a space after each."""
    texts = (article.text for article in articles([3]))
    return [
        sentence for text in texts for sentence in re.split(r"(?<=[a-z\d]{3}\.) (?=[A-Z])", text)
    ]


def conll04() -> list[str]:
    return [document.text for document in read_corpus(corpora.path("conll04", "dev")).documents]


def pages_of(sentences: Iterable[str]) -> list[Page]:
    """A sample of the whole sentences, in their order. None has any markup of its own."""
    whole = [text for text in dict.fromkeys(sentences) if _WHOLE_SENTENCE.fullmatch(text)]
    chosen = sorted(random.Random(0).sample(range(len(whole)), min(SENTENCES, len(whole))))
    paragraphs = minibatch((whole[number] for number in chosen), _SENTENCES_TO_A_PARAGRAPH)
    return list(minibatch(paragraphs, _PARAGRAPHS_TO_A_PAGE))


# Layouts of text


def plain(page: Page) -> str:
    return "\n\n".join(" ".join(paragraph) for paragraph in page)


def wrapped(page: Page, width: int = 72, prefix: str = "") -> str:
    indents = {"initial_indent": prefix, "subsequent_indent": prefix}
    paragraphs = (textwrap.fill(" ".join(paragraph), width, **indents) for paragraph in page)
    return f"\n{prefix}\n".join(paragraphs)


def hyphenated(page: Page, width: int = 72) -> str:
    """Each line is filled with as much of the next word as fits, if that is three letters."""
    paragraphs = []
    for paragraph in page:
        lines = [""]
        for word in " ".join(paragraph).split():
            room = width - len(lines[-1])
            if len(word) <= room:
                lines[-1] += f"{word} "
            elif re.match(rf"[A-Za-z][a-z]{{{max(room + 1, 0)}}}", word) and room > 3:
                lines[-1] += f"{word[: room - 1]}-"
                lines.append(f"{word[room - 1 :]} ")
            else:
                lines.append(f"{word} ")
        paragraphs.append("\n".join(map(str.rstrip, lines)))
    return "\n\n".join(paragraphs)


def listed(page: Page, bullet: str = "", *, stops: bool = False) -> str:
    def item(number: int, sentence: str) -> str:
        return bullet.format(number) + (sentence if stops else _without_stop(sentence))

    lists = ("\n".join(item(*pair) for pair in enumerate(paragraph, 1)) for paragraph in page)
    return "\n\n".join(lists)


def _without_stop(sentence: str) -> str:
    return (
        sentence if re.search(r"(Inc|Corp|Ltd|Co|Jr|\.\w)\.$", sentence) else sentence[:-1].rstrip()
    )


def cited(page: Page) -> str:
    marks = ("[3]", "[12][13]", "[citation needed]", "[4]", "[a]")

    def with_marks(sentence: str, mark: str) -> str:
        return sentence.replace(", ", ",[7] ", 1) + mark

    return plain([list(map(with_marks, paragraph, marks)) for paragraph in page])


def typeset(page: Page) -> str:
    """Curly quotes, no-break spaces, ligatures, soft hyphens and decomposed accents."""
    text = re.sub(r'(?<!\S)"', "“", plain(page)).replace('"', "”").replace("'", "’")
    text = re.sub(r"(?<=\w) (?=[A-Z\d])", "\xa0", text).replace("fi", "ﬁ")
    text = re.sub(r"\b(\w{4})(\w{5})", "\\1\xad\\2", text)
    return "\ufeff" + unicodedata.normalize("NFD", text)


def untidy(page: Page) -> str:
    """Indents, headings, double spaces and Windows line ends."""
    paragraphs = ("\t" + "  ".join(paragraph).replace(", ", ",  ") for paragraph in page)
    return "".join(f"{h}\r\n{p} \r\n" for h, p in zip(_HEADINGS, paragraphs, strict=False))


def ordinary(page: Page) -> str:
    return raw_text.as_typed(plain(page))


# Layouts of files


def markdown(page: Page) -> str:
    def styled(sentence: str, style: str) -> str:
        return _NAME.sub(lambda name: style.format(name[0]), sentence)

    styles = ("**{}**", "[{}](https://example.org/a_b)", "*{}*", "{}", "**{}**")
    paragraphs = (" ".join(map(styled, paragraph, styles)) for paragraph in page)
    return "\n\n".join(f"## {h}\n\n{p}" for h, p in zip(_HEADINGS, paragraphs, strict=False))


def web_page(page: Page) -> str:
    texts = (html.escape(" ".join(paragraph)) for paragraph in page)
    linked = (_NAME.sub(r'<a href="/wiki/a">\g<0></a>', text) for text in texts)
    body = "".join(f"<h2>{h}</h2><p>{p}</p>" for h, p in zip(_HEADINGS, linked, strict=False))
    menu = '<nav><a href="/">Home</a> <a href="/about">About us</a></nav>'
    head = '<head><meta charset="utf-8"><script>var page = 1;</script></head>'
    return f"<!DOCTYPE html><html>{head}<body>{menu}<main>{body}</main></body></html>"


def from_file(page: Page, suffix: str) -> str:
    """The text that our reader takes from the page as a file of this kind."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"page.{suffix}")
        if suffix in ("md", "html"):
            path.write_text(markdown(page) if suffix == "md" else web_page(page), "utf-8")
        else:
            source = re.sub(r"<nav>.*</nav>", "", web_page(page)).encode()
            command = ["pandoc", "--from=html", "--pdf-engine=typst", "--output", str(path)]
            subprocess.run(command, input=source, check=True, cwd=folder)
        return "\n\n".join(document["text"] for document in spacy_lrfr.read_documents(path))


LAYOUTS: dict[str, Callable[[Page], str]] = {
    "Wrapped at 72 columns": wrapped,
    "Wrapped, with split words": hyphenated,
    "Wrapped, in a reply": partial(wrapped, prefix="> "),
    "A sentence to a line": partial(listed, stops=True),
    "Lines with no full stop": listed,
    "Markdown bullets": partial(listed, bullet="- "),
    "A numbered list": partial(listed, bullet="{}. ", stops=True),
    "Citation marks": cited,
    "Typography and invisible characters": typeset,
    "Headings, indents and CRLF": untidy,
    "Ordinary punctuation": ordinary,
    "Markdown, as text": markdown,
    "Markdown file": partial(from_file, suffix="md"),
    "HTML file": partial(from_file, suffix="html"),
    "DOCX file": partial(from_file, suffix="docx"),
    "PDF file": partial(from_file, suffix="pdf"),
}


def _words(mention: str) -> str:
    """What is the same in every layout. White space, hyphens and full stops do not count."""
    text = unicodedata.normalize("NFKC", mention).replace("\n>", "").replace("’", "'")
    text = re.sub(r"(?<=.)(\*+|\]\(https\S*?\)|\[\d*\]?)(?=.)", "", text)  # marks between its words
    return re.sub(r'[\s\xad.“”"–—-]', "", text)


def relations_of(docs: Iterable[Doc]) -> Relations:
    return Counter(
        (number, _words(r.head.text), r.label, _words(r.tail.text))
        for number, doc in enumerate(docs)
        for r in doc._.lrfr_relations
    )


def agreement(found: Relations, expected: Relations) -> float:
    return 200 * (found & expected).total() / (found.total() + expected.total())


def cost(nlp: Language, text: str) -> tuple[float, float]:
    """CPU seconds, and the most megabytes that Python and numpy hold at once."""
    start = time.process_time()
    nlp(text)
    seconds = time.process_time() - start
    tracemalloc.start()
    nlp(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def report(nlp: Language, pages: Sequence[Page], texts: dict[str, list[str]]) -> None:
    expected = relations_of(nlp.pipe(map(plain, pages)))
    print(
        f"{expected.total()} relations in {sum(len(p) for page in pages for p in page)} sentences"
    )
    for name, laid_out in texts.items():
        print(f"| {name} | {agreement(relations_of(nlp.pipe(laid_out)), expected):.1f} |")
    one = cost(nlp, wrapped(pages[0], prefix="> "))
    ten = cost(nlp, wrapped(pages[0] * 10, prefix="> "))
    print(f"Ten times the text: time x{ten[0] / one[0]:.1f}, memory x{ten[1] / one[1]:.1f}")


def main() -> None:
    sources = {"knowledgenet": knowledgenet, "conll04": conll04}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["knowledgenet:work/general"])
    runs = [run.partition(":")[::2] for run in parser.parse_args().runs]
    if unknown := {corpus for corpus, _ in runs} - set(sources):
        parser.error(f"unknown sentences: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore", spacy_lrfr.LrfrWarning)
    for corpus in dict.fromkeys(corpus for corpus, _ in runs):
        pages = pages_of(sources[corpus]())
        texts = {name: list(map(lay_out, pages)) for name, lay_out in LAYOUTS.items()}
        for folder in (folder for name, folder in runs if name == corpus):
            print(f"\n{folder}, on {corpus}")
            report(spacy.load(folder), pages, texts)


if __name__ == "__main__":
    main()
