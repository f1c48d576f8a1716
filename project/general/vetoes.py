"""Rules against the mistakes that the general pipeline makes by habit."""

# In "Jo Lee from Ohio's health department" or "from the Leeds branch", the place is the employer's.
_EMPLOYERS_PLACE = {
    "id": "employers-place",
    "veto": True,
    "label": "lives_in",
    "head": 0,
    "tail": -2,
    "pattern": [
        {"ENT_TYPE": "PERSON"},
        {"LOWER": ",", "OP": "?"},
        {"LOWER": {"IN": ["from", "of", "at"]}},
        {"LOWER": "the", "OP": "?"},
        {"ENT_TYPE": "ORG", "OP": "*"},
        {"LOWER": {"IN": ["'s", "'", "at", "in"]}, "OP": "?"},
        {"ENT_TYPE": {"IN": ["GPE", "LOC"]}, "OP": "+"},
        {
            "TAG": {"IN": ["POS", "HYPH", "NN", "NNP", "NNPS"]},
            "ENT_TYPE": {"NOT_IN": ["GPE", "LOC"]},
        },
    ],
}

_TITLED_PERSON = [
    {"ENT_TYPE": "ORG", "OP": "+"},
    {"TAG": {"IN": ["POS", "HYPH", "JJ", "NN", "NNP"]}, "ENT_TYPE": "", "OP": "+"},
    {"ENT_TYPE": "PERSON"},
]
# In "Acme chief Jo Lee and Bolt director Al Roy", each has an employer of their own.
_EARLIER_EMPLOYER = {
    "id": "earlier-employer",
    "veto": True,
    "label": "works_for",
    "head": -1,
    "tail": 0,
    "pattern": [
        *_TITLED_PERSON,
        {"POS": {"NOT_IN": ["VERB", "AUX"]}, "OP": "*"},
        *_TITLED_PERSON,
    ],
}
VETOES = [_EMPLOYERS_PLACE, _EARLIER_EMPLOYER]
