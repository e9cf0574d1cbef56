import random

import pytest

TOPICS = {
    "animal": ("cat dog fox hen", "furry barks purrs tail paws"),
    "fruit": ("apple pear plum fig", "ripe sweet juicy peel tree"),
    "vehicle": ("car bus van tram", "drives wheels road engine stops"),
}


@pytest.fixture(scope="session")
def topics():
    return {name: nouns.split() for name, (nouns, _) in TOPICS.items()}


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """A text in which the nouns of a topic never meet, but keep the same company."""
    chance, lines = random.Random(0), []
    for _ in range(900):
        nouns, company = map(str.split, chance.choice(list(TOPICS.values())))
        lines.append(f"The {chance.choice(company)} {chance.choice(nouns)} {chance.choice(company)}.\n")
    path = tmp_path_factory.mktemp("story") / "story.txt"
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="session")
def story_vectors(nlpcli, story):
    path = story.with_name("story.safetensors")
    assert nlpcli("ppmi", story, "-o", path).out == ""
    return path
