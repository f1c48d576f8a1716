"""From a corpus to a saved pipeline, through spaCy's own config system and training loop."""
