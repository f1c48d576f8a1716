import re
from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = Path(__file__).with_name("spacy_lrfr")
VERSION = re.findall(r'__version__ = "(.+)"', (PACKAGE / "__init__.py").read_text("utf-8"))[0]

# Tokenizers that are saved as a SentencePiece model, as DeBERTa's is, need the last two.
TRANSFORMERS = ["transformers>=4.40", "sentencepiece>=0.2", "protobuf>=4.21"]
TUNED = [*TRANSFORMERS, "onnx>=1.16", "onnxruntime>=1.18"]
EXTRAS = {
    "lexicons": ["nltk>=3.8"],
    "vectors": ["numba>=0.59", "morfessor>=2.0.6", "gensim>=4.3"],
    "tuned": TUNED,
    "accurate": TUNED,
    "general": [*TUNED, "spacy-curated-transformers>=0.2.2,<1"],  # to build that pipeline
    "teacher": TRANSFORMERS,
    "llm": ["openai>=1.45"],
    "excel": ["openpyxl>=3.1", "defusedxml>=0.7"],
    "documents": ["pypdfium2>=5.0", "mammoth>=1.11"],
    "bioc": ["bioc>=2.1"],
    "int8": ["onnx>=1.16", "onnxruntime>=1.18"],
    "speed": ["numba>=0.59"],
    "dask": ["dask[distributed]>=2024.1"],
    "benchmarks": ["scikit-learn>=1.4", "matplotlib>=3.8", "psutil>=5.9", "py-spy>=0.4"],
    "dev": [
        "pytest>=8",
        "pytest-xdist>=3.5",
        "hypothesis>=6.100",
        "ruff",
        "mypy",
        "build",
        "playwright",
    ],
}

setup(
    name="spacy_lrfr",
    version=VERSION,
    description="Relation extraction, PP attachment and preposition senses for spaCy, on a CPU",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=["spacy_lrfr*"]),
    package_data={
        "spacy_lrfr": ["py.typed", "**/*.cfg", "**/*.jsonl", "**/*.css", "**/*.js", "**/*.html"]
    },
    install_requires=[
        "spacy>=3.8.2,<3.9",
        "torch>=2.4,<3",
        "filelock>=3.12",
        "cleanco>=2.2",  # the legal forms of companies
        "countryinfo>=0.1.2",  # the names of countries
        "jinja2>=3.0",
        "networkx>=3.0",
        "markdown-it-py>=3.0",
        "numpy>=1.24",
        "safetensors>=0.4.5",
        "selectolax>=1.0.2",
        "tqdm>=4.60",
        "typer>=0.17.5",  # earlier ones install beside releases of click that break them
    ],
    extras_require=EXTRAS,
    entry_points={
        "console_scripts": ["lrfr = spacy_lrfr.cli:main"],
        "spacy_readers": ["spacy_lrfr.Corpus.v2 = spacy_lrfr.training.registered:corpus"],
        "spacy_batchers": [
            "spacy_lrfr.EvenBatches.v1 = spacy_lrfr.training.registered:even_batches",
            "spacy_lrfr.FixedBatches.v1 = spacy_lrfr.training.registered:fixed_batches",
        ],
        "spacy_callbacks": [
            "spacy_lrfr.NumpyBlas.v1 = spacy_lrfr.engine.blas:make_callback",
            "spacy_lrfr.begin_run.v1 = spacy_lrfr.training.registered:begin_run",
            "spacy_lrfr.calibrate.v1 = spacy_lrfr.training.registered:calibrate",
        ],
        "thinc_schedules": [
            "spacy_lrfr.RiseAndFall.v1 = spacy_lrfr.training.registered:rise_and_fall"
        ],
        "thinc_optimizers": [
            "spacy_lrfr.AdaGrad.v1 = spacy_lrfr.engine.optimizers:make_adagrad",
            "spacy_lrfr.FusedAdamW.v1 = spacy_lrfr.engine.optimizers:make_fused_adamw",
        ],
        "spacy_factories": [
            "lrfr_hold_mentions = spacy_lrfr.pipeline.mentions:make_holder",
            "lrfr_restore_mentions = spacy_lrfr.pipeline.mentions:make_restorer",
            "lrfr_recogniser = spacy_lrfr.pipeline.mentions:make_recogniser_step",
            "lrfr_paragraphs = spacy_lrfr.pipeline.older_formats:make_paragraphs",
            "lrfr_hide_layout = spacy_lrfr.pipeline.layout:make_hider",
            "lrfr_restore_layout = spacy_lrfr.pipeline.layout:as_given",
            "lrfr_mentions = spacy_lrfr.pipeline.factories:make_mentions",
            "lrfr_relation = spacy_lrfr.pipeline.factories:make_relation",
            "lrfr_relation_ruler = spacy_lrfr.pipeline.rules.ruler:make_relation_ruler",
            "lrfr_names = spacy_lrfr.pipeline.names:make_names",
            "lrfr_entities = spacy_lrfr.pipeline.entities:make_entities",
            "lrfr_pp_attachment = spacy_lrfr.pipeline.factories:make_pp_attachment",
            "lrfr_preposition_sense = spacy_lrfr.pipeline.factories:make_preposition_sense",
        ],
    },
)
