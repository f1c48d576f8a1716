"""The general pipeline's relations: what each means, and which corpora teach it."""

import re
from typing import NamedTuple


class Label(NamedTuple):
    head: tuple[str, ...]
    tail: tuple[str, ...]
    means: str
    says: str  # to the teacher
    # A corpus that did not look for the relation is taken to deny it in a sentence with no cue.
    cues: str = ""
    freda: str = ""  # the file that says yes or no
    implied_by: tuple[str, ...] = ()  # FREDA's files whose yes is a yes, and whose no says nothing
    symmetric: bool = False


_PERSON, _ORG, _PLACE, _DATE = ("PERSON",), ("ORG",), ("GPE", "LOC"), ("DATE",)
_LIFE_DATES = r"\([^)]*\d{4}"
_BIRTH = rf"\bborn|\bbirth|\bnative|\bb\. |\bfrom|{_LIFE_DATES}"
_DEATH = rf"\bdie[ds]|\bdeath|\bkilled|\bmurdered|\bexecuted|\bpassed away|\bd\. |{_LIFE_DATES}"
_FOUNDING = r"found|\bestablish|\bform(ed|ing|ation)|\bstart|\bcreat|\blaunch|\bset up|\bopened"
_FAMILY = r"\bsons?\b|daughter|child|father|mother|parent|born to"
_STUDY = r"stud(y|ie|ent)|graduat|educat|attend|degree|alumn|ph\.?d|college|school|universit"
_PARTY = r"part(y|ies)|politic|democrat|republican|labou?r|conservative|liberal"
_OWNING = r"subsidiar|\bunit\b|division|\bown|parent|\bpart of|\barm\b"
BUYING = r"\bacqui|\bbought|\bbuy|\bpurchas|\btakeover|\bt(ook|aken) over|\bsold\b"

LABELS = {
    "works_for": Label(
        _PERSON,
        _ORG,
        "Is or was employed by, leads, plays for or is a member of. Founding alone does not count.",
        "{head} works for {tail}.",
        freda="employee_or_member_of",
        implied_by=("ceo_of",),
    ),
    "founded": Label(
        _PERSON, _ORG, "Founded or co-founded.", "{head} founded {tail}.", _FOUNDING, "founded"
    ),
    "educated_at": Label(
        _PERSON,
        _ORG,
        "Studied at. Teaching there, or an honorary degree, does not count.",
        "{head} was a student at {tail}.",
        _STUDY,
        "educated_at",
        ("alma_mater",),
    ),
    "member_of_party": Label(
        _PERSON,
        ("ORG", "NORP"),
        "Belongs to, or stands for, a political party.",
        "{head} is a member of the political party {tail}.",
        _PARTY,
        "political_affiliation",
    ),
    "nationality": Label(
        _PERSON,
        ("NORP", "GPE"),
        "Is a national of.",
        "The nationality of {head} is {tail}.",
        freda="nationality",
    ),
    "born_in": Label(
        _PERSON,
        _PLACE,
        "Was born in, or is a native of.",
        "{head} was born in {tail}.",
        _BIRTH,
        "place_of_birth",
    ),
    "lives_in": Label(
        _PERSON,
        _PLACE,
        "Lives, lived or grew up in. A visit does not count, and nor does holding office there.",
        "{head} lives in {tail}.",
        freda="place_of_residence",
    ),
    "died_in": Label(
        _PERSON, _PLACE, "Died in.", "{head} died in {tail}.", _DEATH, "place_of_death"
    ),
    "born_on": Label(
        _PERSON,
        _DATE,
        "Was born on a day, or in a year. The years of a tenure do not count.",
        "{head} was born in {tail}.",
        _BIRTH,
        "date_of_birth",
    ),
    "died_on": Label(
        _PERSON,
        _DATE,
        "Died on a day, or in a year.",
        "{head} died in {tail}.",
        _DEATH,
        "date_of_death",
    ),
    "married_to": Label(
        _PERSON,
        _PERSON,
        "Is or was married to.",
        "{head} is married to {tail}.",
        rf"marri|wife|husband|widow|spouse|\bwed|{_FAMILY}",
        "spouse",
        symmetric=True,
    ),
    "child_of": Label(
        _PERSON,
        _PERSON,
        "The head is the son or daughter of the tail.",
        "{head} is the child of {tail}.",
        _FAMILY,
        "child_of",
    ),
    "sibling_of": Label(
        _PERSON,
        _PERSON,
        "Is the brother or sister of.",
        "{head} and {tail} are siblings.",
        rf"brother|sister|sibling|twin|{_FAMILY}",
        "sibling",
        symmetric=True,
    ),
    "acquired": Label(
        _ORG,
        _ORG,
        "The head has bought the tail. A bid, a stake or a deal merely agreed does not count.",
        "{head} has bought {tail}.",
        BUYING,
    ),
    "subsidiary_of": Label(
        _ORG,
        _ORG,
        "The head is owned by, or is a part of, the tail.",
        "{head} is a subsidiary of {tail}.",
        _OWNING,
        "subsidiary_of",
    ),
    "based_in": Label(
        _ORG,
        _PLACE,
        "Has or had its seat in. A branch or a market does not count.",
        "{head} is based in {tail}.",
        freda="headquarters",
    ),
    "founded_on": Label(
        _ORG,
        _DATE,
        "Was founded on a day, or in a year.",
        "{head} was founded in {tail}.",
        _FOUNDING,
        "date_founded",
    ),
}


def cued(text: str) -> set[str]:
    """The labels that this text may hold."""
    return {name for name, label in LABELS.items() if re.search(label.cues, text, re.IGNORECASE)}


def labels_for(head_type: str, tail_type: str) -> list[str]:
    """The labels that may hold between two types of mention."""
    return [name for name, x in LABELS.items() if head_type in x.head and tail_type in x.tail]
