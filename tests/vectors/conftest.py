import random

import pytest

TOPICS = {
    "animals": ["cat", "dog", "horse", "sheep", "mouse", "goat"],
    "metals": ["iron", "zinc", "copper", "nickel", "gold", "lead"],
}


@pytest.fixture(scope="session")
def topics():
    return TOPICS


@pytest.fixture(scope="session")
def passages():
    """Each passage keeps to one topic."""
    generator = random.Random(0)
    return [generator.choices(words, k=8) for _ in range(400) for words in TOPICS.values()]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="file.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
