"""Our own format, which `lrfr annotate` writes: text and character offsets."""

from collections.abc import Iterator

from ..documents import Document
from ..records import document_from_json
from ..source import Source
from . import Evidence, reader

# Where other formats keep annotations. Under these keys ours would lose them without a word.
_FOREIGN_KEYS = ("entities", "ents", "spans", "labels", "annotations", "triples", "triple_list")


@reader("jsonl", lambda source: source.has_keys("text"), Evidence.LITTLE)
def read_jsonl(source: Source) -> Iterator[Document]:
    for record in source.records():
        for key in _FOREIGN_KEYS:
            if record.get(key):
                source.skip(f'"{key}" is not read; this format has "mentions" and "relations"')
        yield document_from_json(record)
