import pytest

from nlpcli.tui.screens.vectors import VectorsPage


@pytest.fixture
def user(open_app, tmp_path):
    rows = ["man 1 0 0", "woman 0 1 0", "king 1 0 1", "queen 0 1 1", "[/] 0 0 2", "\x1b[2J 0 -1 -1"]
    (tmp_path / "v.txt").write_text("\n".join(rows))
    return open_app(VectorsPage(tmp_path / "v.txt"))


def test_typing_a_word_and_walking_there_and_back(user):
    user.type("king")
    user.sees("Neighbours of king", 5)
    user.press("enter", "down", "enter")
    assert "man → king → [/]" in user.sees("Neighbours of [/]", 5)
    assert "␛[2J" in user.screen
    user.press("escape", "left")
    user.sees("Neighbours of king", 5)
    user.click("queen")
    user.sees("Neighbours of queen", 5)


def test_an_analogy_and_an_unknown_word(user):
    user.type("king - man + woman")
    user.press("enter", "enter")
    user.sees("king - man + woman → queen", 5)
    user.type("quen")
    user.press("enter")
    user.sees("did you mean queen?", 5)


@pytest.mark.parametrize(("command", "measure"), [("ppmi", "PPMI"), ("word2vec", "u · v")])
def test_contexts_are_shown_even_on_a_small_screen(nlpcli, open_app, tmp_path, command, measure):
    nlpcli(command, "-o", tmp_path / "v", stdin="cats purr\ndogs bark\n" * 50)
    screen = open_app(VectorsPage(tmp_path / "v"), size=(80, 24)).sees("Contexts of cats", 5)
    first_context = screen.partition("Contexts of cats")[2].split("\n")[1]
    assert measure in screen and "purr" in first_context[:36]
