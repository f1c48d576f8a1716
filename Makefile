# Every target sets up what it needs in .venv, once. PYTHON picks its interpreter.
PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python
INSTALL := $(RUN) -m pip install --no-compile --constraint constraints.txt --editable
TEST_EXTRAS := dev,documents,lexicons,vectors,tuned,llm,int8,excel,bioc,dask,benchmarks
NLTK_CORPORA := wordnet verbnet abc gutenberg reuters movie_reviews state_union inaugural \
	webtext europarl_raw

.PHONY: help demo general test test-slow lint benchmark-setup always
.NOTPARALLEL:
# pip compiles nothing, so what is imported must be cached, or every process compiles torch again.
unexport PYTHONDONTWRITEBYTECODE

help:
	@echo "make demo             a quick look: train on the starter corpus, and annotate"
	@echo "make general          build the general English pipeline from open data, in an hour or two"
	@echo "make test             run the tests"
	@echo "make test-slow        run installed wheels, and the lowest versions that we declare"
	@echo "make lint             run ruff and mypy"
	@echo "make benchmark-setup  install every extra, the large pipeline and NLTK's corpora"

demo: $(VENV)/.demo-ready
	$(RUN) -m spacy project run train project --vars.entities true
	$(RUN) scripts/demo.py project/work/pipeline assets/starter/unseen.txt

general: $(VENV)/.general-ready
	$(RUN) -m spacy project run general project

test: $(VENV)/.test-ready
	OMP_NUM_THREADS=1 $(RUN) -m pytest --numprocesses 2 --dist loadfile

test-slow: $(VENV)/.test-ready
	$(RUN) -m pytest -m slow

lint: $(VENV)/.test-ready
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

benchmark-setup: $(VENV)/.test-ready
	$(RUN) scripts/install_data.py pipelines en_core_web_lg de_core_news_sm
	$(RUN) scripts/install_data.py nltk $(NLTK_CORPORA)

# The file changes only if the environment is made anew. A PYTHON that you name must match it.
$(VENV)/pyvenv.cfg: always
	@$(PYTHON) scripts/make_venv.py $(VENV) $(if $(filter file,$(origin PYTHON)),,--this-version)

$(VENV)/.demo-ready: setup.py constraints.txt $(VENV)/pyvenv.cfg
	$(INSTALL) ".[lexicons,documents]"
	$(RUN) scripts/install_data.py pipelines en_core_web_md
	touch $@

$(VENV)/.general-ready: $(VENV)/.demo-ready
	$(INSTALL) ".[general]"
	$(RUN) scripts/install_data.py pipelines en_core_web_trf
	touch $@

$(VENV)/.test-ready: setup.py constraints.txt $(VENV)/pyvenv.cfg
	$(INSTALL) ".[$(TEST_EXTRAS)]"
	$(RUN) scripts/install_data.py pipelines en_core_web_md en_core_web_sm
	touch $@ $(VENV)/.demo-ready
