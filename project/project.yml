title: spacy_lrfr
description: >-
  Train relation extraction, PP attachment and preposition senses into one spaCy pipeline, and
  reproduce the benchmarks. docs/project.md explains the variables.

# To change one for a run, name the folder too: spacy project run train . --vars.corpus conll04
vars:
  # starter (all three tasks), a name from corpora.yml such as conll04, or a path to your own data
  corpus: starter
  task: ""  # relation, pp-attachment or preposition-sense; by default the corpus's, or relation
  dev: ""  # by default the corpus's own, or a tenth of the training data
  test: ""
  schema: ""  # a YAML file of relations; `corpus` is then text, which a teacher labels
  pipeline: en_core_web_md
  preset: fast
  seed: 0
  mentions: auto
  symmetric_labels: ""  # separated by commas
  negative_labels: ""
  options: ""  # more options of `lrfr configure`, such as "--vectors work/own-vectors"
  lean: false  # leave out the components that the results do not depend on
  entities: false  # add lrfr_entities, which joins mentions into entities and facts

  package_name: lrfr_pipeline
  package_version: 0.0.1

  text: ../assets/starter/relations.jsonl  # what `vectors` and `clusters` learn from
  vectors_model: being
  vectors_epochs: 20
  clusters: 256

  nltk_corpora: ../.venv/nltk_data  # where `make benchmark-setup` puts them

workflows:
  train: [convert, configure, fit, assemble, evaluate]
  benchmark:
    - fetch
    - benchmark-accuracy
    - benchmark-raw-text
    - benchmark-teaching
    - general
    - benchmark-no-labels
    - benchmark-adding
    - benchmark-general
    - benchmark-contrast
    - benchmark-entities
    - benchmark-layouts
    - benchmark-paper
    - benchmark-curves
    - benchmark-speed
    - benchmark-scaling
    - benchmark-graph
    - benchmark-vectors-corpus
    - benchmark-vectors
    - benchmark-vectors-scaling
    - benchmark-own-vectors
    - benchmark-plot

# A variable that may hold a space stands in double quotes, as a word of its own. Only that form is
# split alike on every system. Windows leaves the quotes on, and the scripts take them off.
commands:
  - name: convert
    help: Find or fetch the corpus, and convert it to DocBins in work/corpus
    script:
      - >-
        python -m scripts.steps convert "${vars.corpus}" --task "${vars.task}"
        --dev "${vars.dev}" --test "${vars.test}" --pipeline "${vars.pipeline}"
        --negative-labels "${vars.negative_labels}" --schema "${vars.schema}"

  - name: configure
    help: Write a config for each task to work/configs, with `lrfr configure`
    script:
      - >-
        python -m scripts.steps configure --preset=${vars.preset} --seed=${vars.seed}
        --mentions=${vars.mentions} --symmetric-labels "${vars.symmetric_labels}"
        --options "${vars.options}"

  - name: fit
    help: Run `spacy train` on each config, into work/training
    script:
      - python -m scripts.steps fit

  - name: assemble
    help: Join the components, the base pipeline and a source of mentions into work/pipeline
    script:
      - python -m scripts.steps assemble ${vars.lean} ${vars.entities}

  - name: evaluate
    help: Score work/pipeline on the test set, or else the dev set, into work/metrics
    script:
      - python -m scripts.steps evaluate

  - name: package
    help: Build wheels of work/pipeline and of spacy_lrfr in work/packages
    script:
      - python -m scripts.steps package ${vars.package_name} ${vars.package_version}

  - name: general
    help: Build the general English pipeline in work/general
    script:
      - python -m general.build

  - name: package-general
    help: Build wheels of work/general and of spacy_lrfr in work/packages
    script:
      - python -m scripts.steps package lrfr_general ${vars.package_version} --pipeline work/general

  - name: vectors
    help: Train word vectors on `text`, into work/own-vectors
    script:
      - >-
        python -m scripts.steps lrfr vectors train "${vars.text}" --output work/own-vectors
        --model ${vars.vectors_model} --epochs ${vars.vectors_epochs} --seed ${vars.seed}
        --pipeline "${vars.pipeline}"

  - name: clusters
    help: Learn Brown clusters from `text`, into work/clusters.paths
    script:
      - >-
        python -m scripts.steps lrfr clusters "${vars.text}" work/clusters.paths
        --clusters ${vars.clusters} --pipeline "${vars.pipeline}"

  - name: fetch
    help: Fetch and verify every public corpus that is in neither LRFR_DATA nor assets/
    script:
      - python -m scripts.corpora

  - name: benchmark-accuracy
    help: Each component's scores on the public test sets, over three seeds
    script:
      - python -m benchmarks.accuracy

  - name: benchmark-raw-text
    help: Relations from raw text, their learning curve, and the cost of training
    script:
      - python -m benchmarks.raw_text

  - name: benchmark-teaching
    help: The light preset, taught by the accurate one on unlabelled text
    script:
      - python -m benchmarks.teaching "${vars.nltk_corpora}"

  - name: benchmark-no-labels
    help: Relations from a schema alone, and with a few gold sentences
    script:
      - python -m benchmarks.no_labels

  - name: benchmark-adding
    help: A relation added to the general pipeline from 10, 20 and 100 examples
    script:
      - python -m benchmarks.adding

  - name: benchmark-general
    help: The general pipeline on corpora that it was not trained on
    script:
      - python -m benchmarks.general "${vars.nltk_corpora}"

  - name: benchmark-contrast
    help: Whether the general pipeline tells stated facts from those that are only spoken of
    script:
      - python -m benchmarks.contrast work/general

  - name: benchmark-entities
    help: Joining names and pronouns, its cost, and what it adds to the general pipeline's facts
    script:
      - python -m benchmarks.entities names pronouns across time --facts work/general

  - name: benchmark-layouts
    help: The same sentences in many layouts and kinds of file; needs pandoc and typst
    script:
      - >-
        python -m benchmarks.layouts knowledgenet:work/general
        conll04:work/speed/light conll04:work/speed/fast conll04:work/speed/tuned

  - name: benchmark-paper
    help: The paper's tables 3, 4 and 5
    script:
      - python -m benchmarks.paper

  - name: benchmark-curves
    help: Learning curves
    script:
      - python -m benchmarks.curves

  - name: benchmark-speed
    help: Each preset's and each component's speed against the base pipeline's
    script:
      - python -m benchmarks.speed

  - name: benchmark-scaling
    help: How time and memory grow with the input
    script:
      - python -m benchmarks.scaling

  - name: benchmark-graph
    help: The memory and time of `lrfr graph` on a million relations
    script:
      - python -m benchmarks.graph

  - name: benchmark-vectors-corpus
    help: Build the text that the vector benchmarks train on
    script:
      - python -m benchmarks.vectors_corpus "${vars.nltk_corpora}"

  - name: benchmark-vectors
    help: Our word vectors against gensim's, and the speed of Brown clustering
    script:
      - python -m benchmarks.vectors

  - name: benchmark-vectors-scaling
    help: Vector training with more threads and more text
    script:
      - python -m benchmarks.vectors_scaling threads
      - python -m benchmarks.vectors_scaling memory

  - name: benchmark-own-vectors
    help: Whether vectors from a corpus's own domain help relations
    script:
      - python -m benchmarks.own_vectors

  - name: benchmark-plot
    help: Draw the figures from the results
    script:
      - python -m benchmarks.plot
