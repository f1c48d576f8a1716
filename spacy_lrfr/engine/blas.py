"""Has spaCy's own models multiply with numpy's BLAS. On some processors, thinc's BLIS takes over
twice as long."""

from collections.abc import Callable

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model, NumpyOps

CALLBACK = "spacy_lrfr.NumpyBlas.v1"


def multiply_with_numpy(model: Model) -> None:
    """A model on a GPU, or on Apple's own library, stays as it is."""
    for layer in model.walk():
        if type(layer.ops) is NumpyOps:
            layer.ops = NumpyOps(use_blis=False)


def use_numpy_blas(nlp: Language) -> Language:
    """The same for each of a pipeline's components."""
    for _, component in nlp.components:
        if isinstance(model := getattr(component, "model", None), Model):
            multiply_with_numpy(model)
    return nlp


@registry.callbacks(CALLBACK)
def make_callback() -> Callable[[Language], Language]:
    """For `after_pipeline_creation` in a saved pipeline's config."""
    return use_numpy_blas
