"""The general pipeline's meta, from which `spacy package` writes its model card."""

from statistics import mean

from spacy.language import Language

import spacy_lrfr
from scripts import corpora
from spacy_lrfr.labelling.teacher import DEFAULT_TEACHER
from spacy_lrfr.training.presets import ENGLISH_ENCODER

from . import freda, teachers
from .labels import LABELS

_SOURCES = [
    {
        "name": "FREDA",
        "author": "Strobl et al. 2023",
        "url": "https://github.com/mjstrobl/FREDA",
        "license": "Apache-2.0; its text CC BY-SA",
    },
    {
        "name": "KnowledgeNet",
        "author": "Mesquita et al. 2019",
        "url": "https://github.com/diffbot/knowledge-net",
        "license": "CC BY-SA 4.0",
    },
    {
        "name": "Re-DocRED",
        "author": "Tan et al. 2022, revising Yao et al. 2019",
        "url": "https://github.com/tonytan48/Re-DocRED",
        "license": "MIT; its text CC BY-SA",
    },
    {
        "name": "UD English PUD",
        "author": "Zeman et al. 2017",
        "url": "https://github.com/UniversalDependencies/UD_English-PUD",
        "license": "CC BY-SA 3.0",
    },
    {
        "name": "UD English EWT",
        "author": "Silveira et al. 2014",
        "url": "https://github.com/UniversalDependencies/UD_English-EWT",
        "license": "CC BY-SA 4.0",
    },
    {
        "name": "STREUSLE",
        "author": "Schneider et al. 2018",
        "url": "https://github.com/nert-nlp/streusle",
        "license": "CC BY-SA 4.0",
    },
    {"name": "spacy_lrfr's model-written and model-labelled sentences", "license": "MIT"},
    {"name": f"{ENGLISH_ENCODER}, the encoder", "license": "Apache-2.0"},
    {"name": f"{teachers.NER}, which labelled the names", "author": "Explosion", "license": "MIT"},
    {"name": f"{DEFAULT_TEACHER}, which labelled running text", "license": "MIT"},
]


def describe(nlp: Language) -> None:
    """Scores the pipeline on the held-out data, and notes all that its users should know."""
    relations = freda.scores(nlp, "test")
    performance = {"relation_freda_macro_f": mean(score.fscore for score in relations.values())}
    for name, corpus in (
        ("attachment_ewt_acc", "ud_english_ewt"),
        ("sense_streusle_acc", "streusle"),
    ):
        task = corpora.CORPORA[corpus]["task"]
        performance[name] = spacy_lrfr.evaluate(nlp, corpora.path(corpus, "test"), task=task)[
            "score"
        ]
    base = f"{nlp.lang}_{nlp.meta['lrfr']['base']['name']}"
    sources = [*_SOURCES, {"name": base, "author": "Explosion", "license": "MIT"}]
    sources += nlp.meta["sources"]  # the base pipeline's own
    label_rows = [
        f"| `{name}` | {', '.join(label.head)} | {', '.join(label.tail)} | {label.means} | "
        f"{f'{100 * relations[name].fscore:.1f}' if name in relations else ''} |"
        for name, label in LABELS.items()
    ]
    notes = [
        "### Relations\n",
        "F1 is on a held-out fifth of FREDA, which is Wikipedia's prose. News scores lower.\n",
        "| Label | Head | Tail | Meaning | F1 |\n| --- | --- | --- | --- | --- |",
        *label_rows,
        "\n### Licences of the sources\n",
        *(f"- {source['name']}: {source['license']}" for source in sources),
    ]
    nlp.meta |= {
        "name": "lrfr_general",
        "description": "Relations of people and organisations in English news and encyclopedic "
        "text, with entities, facts, PP attachment and preposition senses.",
        "author": "The spacy_lrfr authors",
        "license": "CC BY-SA 4.0",
        "sources": sources,
        "performance": performance,
        "notes": "\n".join(notes),
    }
