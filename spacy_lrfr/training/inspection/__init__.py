"""What a corpus holds and what will limit a model trained on it, with advice."""

from spacy.language import Language

from ...corpora import Corpus
from ...errors import LrfrError
from ..data import examples_of, gold_docs
from ..tasks import ATTACHMENT, RELATION, TASKS
from .contents import dev_overlap, duplicates, label_balance, mention_density, vector_coverage
from .findings import Finding
from .reach import head_reach, pair_reach, target_reach

__all__ = ["Finding", "inspect_corpus"]


def inspect_corpus(
    corpus: Corpus, nlp: Language, *, dev: Corpus | None = None, window: int = 0
) -> dict[str, list[Finding]]:
    """The findings for each task that the corpus has gold for."""
    golds = gold_docs(corpus, nlp)
    dev_golds = gold_docs(dev, nlp) if dev is not None else None
    tasks = [task for task in TASKS.values() if any(map(task.gold, golds))]
    if not tasks:
        raise LrfrError(f"The data holds no relations, attachments or senses.\n{corpus.report}")
    examples = examples_of(golds, nlp, [RELATION])
    coverage = vector_coverage(golds, nlp)
    findings = {}
    for task in tasks:
        found = [label_balance(task, golds)]
        if task is RELATION:
            found += [mention_density(examples, nlp), pair_reach(examples, window)]
        elif task is ATTACHMENT:
            found.append(head_reach(examples, nlp))
        else:
            found.append(target_reach(examples, examples_of(dev_golds or [], nlp, [])))
        overlap = duplicates(golds) if dev_golds is None else dev_overlap(task, golds, dev_golds)
        findings[task.name] = [*found, coverage, overlap]
    return findings
