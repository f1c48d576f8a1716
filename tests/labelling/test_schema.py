import json

import pytest

from spacy_lrfr import LrfrError
from spacy_lrfr.labelling.schema import Definition, filled, read_schema

CLEAN = """relations:
  works_for:
    head: [PERSON]
    tail: [ORG, GPE]
    says: ["{head} works for {tail}."]
    symmetric: false
"""
WORKS_FOR = Definition("works_for", ("PERSON",), ("ORG", "GPE"), ("{head} works for {tail}.",))
AS_DICT = {"head": ["PERSON"], "tail": ["ORG", "GPE"], "says": ["{head} works for {tail}."]}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "schema.yml").write_bytes(text.encode(encoding))
    return read_schema(tmp_path / "schema.yml").relations


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("[PERSON]", "PERSON").replace("[ORG, GPE]", "ORG, GPE"),
        CLEAN.replace('["{head} works for {tail}."]', "“{head} works for {tail}.”"),
        CLEAN.replace("false", "No"),
        json.dumps({"relations": {"works_for": AS_DICT}}, indent="\t"),
    ],
)
def test_schemas_as_people_type_them(tmp_path, text):
    assert read(tmp_path, text) == (WORKS_FOR,)


def test_utf_16(tmp_path):
    assert read(tmp_path, CLEAN, "utf-16") == (WORKS_FOR,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{head} works", "He works", r"'works_for' has a statement without \{head\}"),
        ("{tail}.", "{tail} in {year}.", r"'works_for' has a statement with \{year\}"),
        ("says", "say", "'works_for' has the unknown key 'say'"),
        ("[PERSON]", "[]", "'works_for' needs a list of strings under `head`"),
        ("false", "sometimes", "'works_for' needs true or false"),
        ("works_for", "no_relation", "'no_relation' means \"no relation\""),
        ("relations", "relation", "needs the key `relations`"),
        ('["{head} works for {tail}."]', "{head} works for {tail}.", "line 5: .* straight quotes"),
        ("    symmetric: false", "  works_for: {}", "duplicate key"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    with pytest.raises(LrfrError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_a_mention_stays_text_inside_a_statement():
    assert filled(WORKS_FOR.says[0], head="{tail}", tail=r"\1 {0}") == r"{tail} works for \1 {0}."
