"""Results outlive what spaCy's users do to a Doc."""

import copy
import json
import pickle

import pytest
import spacy
from spacy.pipeline import merge_entities, merge_noun_chunks
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

import spacy_lrfr
from spacy_lrfr import Attachment, LrfrError, Relation, Sense


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(data).get_docs(Vocab()))


def through_spacy_json(doc):
    data = doc.to_json(underscore=[name for _, name, _, _ in doc.user_data])
    return Doc(Vocab()).from_json(json.loads(json.dumps(data)))


def through_json(doc):
    return spacy_lrfr.from_json(Vocab(), json.loads(json.dumps(spacy_lrfr.to_json(doc))))


@pytest.mark.parametrize(
    "travel",
    [
        through_docbin,
        through_json,
        lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes()),
        through_spacy_json,
        Doc.copy,
        lambda doc: doc[:].as_doc(copy_user_data=True),
    ],
    ids=["docbin", "our json", "bytes", "spacy json", "copy", "as_doc"],
)
def test_records_survive(travel, annotated, records):
    assert records(*map(travel, annotated)) == records(*annotated)


@pytest.mark.parametrize("travel", [lambda d: pickle.loads(pickle.dumps(d)), copy.deepcopy])
def test_records_survive_pickling(travel, annotated, moved, records):
    doc = moved(Doc.from_docs(annotated), Vocab())  # a pickle holds the whole vocab
    assert records(travel(doc)) == records(doc) != records()


def test_joining_and_cutting_docs_keeps_each_ones_records(annotated, records):
    joined, start, pieces = Doc.from_docs(annotated), 0, []
    assert len(records(joined).rows) == len(records(*annotated).rows)
    for doc in annotated:
        pieces.append(joined[start : start + len(doc)].as_doc(copy_user_data=True))
        start += len(doc)
    assert records(*pieces) == records(*annotated)


def test_a_record_from_outside_a_cut_does_not_land_inside_another_word():
    nlp = spacy.blank("en")
    doc = nlp("Go. Sit in it.")
    doc._.lrfr_senses = [Sense(doc[3:4], "inside")]
    joined = Doc.from_docs([doc[:2].as_doc(copy_user_data=True), nlp("Within it.")])
    assert joined.text[8:10] == "in"
    assert joined._.lrfr_senses == []


def test_a_relation_with_one_end_outside_the_cut_is_gone():
    doc = spacy.blank("en")("Ada left. Acme sued.")
    doc._.lrfr_relations = [Relation(doc[0:1], doc[3:4], "x"), Relation(doc[3:4], doc[0:1], "y")]
    assert doc[:3].as_doc(copy_user_data=True)._.lrfr_relations == []
    assert doc[3:].as_doc(copy_user_data=True)._.lrfr_relations == []


@pytest.mark.parametrize("merge", [merge_entities, merge_noun_chunks])
def test_records_follow_merged_tokens(merge, annotated):
    doc = Doc.from_docs(annotated)
    relations = [(r.head.text, r.tail.text, r.label) for r in doc._.lrfr_relations]
    heads = {a.preposition.idx: a.head.idx for a in doc._.lrfr_attachments}
    senses, length = [s.label for s in doc._.lrfr_senses], len(doc)
    merge(doc)
    assert len(doc) < length
    for (head, tail, label), merged in zip(relations, doc._.lrfr_relations, strict=True):
        assert head in merged.head.text and tail in merged.tail.text and label == merged.label
    assert [s.label for s in doc._.lrfr_senses] == senses
    for token in doc:
        if token.idx in heads and " " not in token.text:
            head = token._.lrfr_attachment.head
            assert head.idx <= heads[token.idx] < head.idx + len(head)
    assert len(through_json(doc)._.lrfr_relations) == len(relations)


def test_supplied_spans_are_found_again_after_a_merge(trained):
    """spaCy leaves a span group's token numbers as they were before the merge."""
    doc = trained("Mary Ann Evans founded Redbrook Labs and put the roses in a jug.")
    doc.spans["lrfr"] = [Span(doc, 0, 3, "PERSON"), Span(doc, 4, 6, "ORG")]
    doc.spans["lrfr_prepositions"] = [doc[10:11]]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
        retokenizer.merge(doc[4:6])
    for name in ("lrfr_relation", "lrfr_preposition_sense"):
        trained.get_pipe(name)(doc)
    found = [(r.head.text, r.tail.text) for r in doc._.lrfr_relations]
    assert found == [("Mary Ann Evans", "Redbrook Labs")]
    assert [sense.preposition.text for sense in doc._.lrfr_senses] == ["in"]


def test_writing_to_a_copy_leaves_the_original(annotated, records):
    doc = Doc.from_docs(annotated)
    before = records(doc)
    for other in (doc.copy(), doc[:].as_doc(copy_user_data=True)):
        other._.lrfr_relations = other._.lrfr_senses = []
        assert records(other).kinds == {"attachment"}
    assert records(doc) == before


def test_reading_records_writes_nothing():
    doc = spacy.blank("en")("Sit in it.")
    assert [doc._.lrfr_relations, doc[1]._.lrfr_sense, doc[1]._.lrfr_attachment] == [[], None, None]
    assert spacy_lrfr.to_json(doc)["relations"] == []
    assert doc.user_data == {}


def test_json_keeps_runners_up_targets_and_who_predicted_what(records):
    nlp = spacy.blank("en")
    doc = nlp("Ada 👩‍🔬 saw Acme in Leeds")
    ada, acme, leeds = Span(doc, 0, 1, "PERSON"), doc[-3:-2], doc[-1:]
    doc._.lrfr_relations = [
        Relation(acme, leeds, "in", 0.5, component="places"),
        Relation(ada, acme, "saw", 0.25, component="people"),
    ]
    doc._.lrfr_attachments = [Attachment(doc[-2], doc[-3], 0.75, ((doc[-4], 0.125),))]
    doc.spans["lrfr_prepositions"] = [doc[-2:-1]]
    data = spacy_lrfr.to_json(doc)
    shuffled = {**data, "relations": data["relations"][::-1]}
    back = spacy_lrfr.from_json(nlp, shuffled)
    assert [(r.label, r.component) for r in back._.lrfr_relations] == [
        ("saw", "people"),
        ("in", "places"),
    ]
    assert back._.lrfr_attachments[0].runners_up == ((back[-4], 0.125),)
    assert spacy_lrfr.to_json(back) == data


def test_json_without_tokens_needs_a_tokenizer():
    nlp, data = spacy.blank("en"), {"text": "Ada's here"}
    assert len(spacy_lrfr.from_json(nlp, data)) == 3
    with pytest.raises(LrfrError, match="pass the pipeline"):
        spacy_lrfr.from_json(nlp.vocab, data)
