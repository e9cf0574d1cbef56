import pytest


@pytest.fixture(scope="module")
def model(nlpcli, tmp_path_factory):
    path = tmp_path_factory.mktemp("screen") / "reviews.safetensors"
    assert nlpcli("train", "corpus:reviews", "-o", path).code == 0
    return path


def test_typing_moves_the_probabilities(open_app, nlpcli, model):
    user = open_app("tui", str(model), "corpus:reviews", size=(80, 24))
    user.type("[/] bad")
    (answer,) = nlpcli("predict", model, "--json", stdin="[/] bad").records
    assert "bad -" in user.sees(f"negative {answer['probability']:6.1%}")


def test_a_cell_of_the_matrix_opens_on_its_texts(open_app, model, tmp_path):
    table = tmp_path / "test.csv"
    table.write_text("text,label\ngreat fun,positive\nso awful,positive\nso very rude,positive\nlovely,[/]\n")
    user = open_app("tui", str(model), str(table))
    assert "great fun" not in user.sees("Is positive, said negative: 2 texts")
    user.press("down", "right", "enter")
    assert "great +" in user.sees("Is positive, said positive: 1 text")
    user.press("enter", "down")
    assert "lovely" in user.sees("Is [/], said positive")


def test_plain_lines_are_classified_and_a_bad_table_says_why(open_app, model, tmp_path):
    (tmp_path / "lines.txt").write_text("great fun\nso awful")
    shown = open_app("tui", str(model), str(tmp_path / "lines.txt")).sees("so awful")
    assert "negative" in next(line for line in shown.split("\n") if "so awful" in line)
    (tmp_path / "bad.csv").write_text("text,label\na,b,c\n")
    open_app("tui", str(model), str(tmp_path / "bad.csv"), size=(200, 40)).sees("cells")
