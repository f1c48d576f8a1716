"""One trainable pipe, three thin tasks, and their scorers."""
