import numpy as np
import pytest

LECTURE = """\
\tdata\teat\tresult\tsugar
apple\t7\t807\t1\t124
bread\t2\t991\t0\t233
digital\t5648\t17\t2677\t0
information\t10230\t52\t2038\t10
"""
LECTURE_PPMI = [[0, 3.394, 0, 3.039], [0, 3.306, 0, 3.564], [0, 0, 0.636, 0], [0.254, 0, 0, 0]]
DRINKS = """\
c1 c2 c3 c4
juice 1 1 0 1
loud 0 0 0 0
motor-oil 1 0 0 1
chips 0 1 0 1
choices 0 1 0 0
wine 1 1 1 1
"""


@pytest.mark.parametrize(
    "table",
    [
        LECTURE,
        LECTURE.lstrip(),
        "Lecture 2\r" + LECTURE.replace("\n", "\r") + "Total\t15887\t1867\t4716\t367",
        "word" + LECTURE.replace("\t", ","),
        "\ufeff" + LECTURE.replace("\t", ";").replace("\n", ";\r\n;;\r\n").replace("apple", '"apple"'),
        LECTURE.replace("\t", "   "),
        "".join(
            f"| {line} |\n"
            for line in LECTURE.replace("\t", " | ").replace("sugar", "sugar\n---").splitlines()
        ),
    ],
)
def test_the_lectures_table(nlpcli, table):
    header, *rows = [line.split("\t") for line in nlpcli("ppmi", "--table", stdin=table).out.splitlines()]
    assert header[1:] == ["data", "eat", "result", "sugar"]
    assert [row[0] for row in rows] == ["apple", "bread", "digital", "information"]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), LECTURE_PPMI, atol=6e-4)
    assert "ppmi --table" in nlpcli("ppmi", stdin=table).error


@pytest.mark.parametrize("command", ["ppmi", "word2vec"])
def test_a_table_is_read_as_text_only_on_request(nlpcli, tmp_path, command):
    arguments = [command, "-o", tmp_path / "v"]
    assert "looks like a table of counts" in nlpcli(*arguments, stdin=DRINKS).error
    assert nlpcli(*arguments, "--from-text", stdin=DRINKS).code == 0
    for text in ["1 2 3\n4 5 6\n", "ann 4 7\nbo 1 2 9\ncy 3 5 1 8\n", "in 1984,\nin 2001,\n"]:
        assert nlpcli(*arguments, stdin=text).code == 0


def test_options_about_text_are_refused_with_a_table(nlpcli):
    assert "--table and --window" in nlpcli("ppmi", "--table", "--window", 5, stdin=DRINKS).error


@pytest.mark.parametrize("dim", [0, 4])
def test_juice_is_nearest_to_wine_and_the_empty_row_is_not_nan(nlpcli, tmp_path, dim):
    nlpcli("ppmi", "--table", "--weighting", "counts", "--dim", dim, "-o", tmp_path / "v", stdin=DRINKS)
    near = nlpcli("vectors", "neighbors", tmp_path / "v", "juice", "--json").records[0]["neighbors"]
    cosines = {each["word"]: each["cosine"] for each in near}
    assert cosines["loud"] == 0
    if dim == 0:
        assert near[0] == {"word": "wine", "cosine": pytest.approx(3 / 12**0.5)}
    assert "loud\t0.0000\t0.0000\t0.0000\t0.0000" in nlpcli("ppmi", "--table", stdin=DRINKS).out


def test_explain_works_out_a_cell_of_the_lectures_table(nlpcli, tmp_path):
    nlpcli("ppmi", "--table", "-o", tmp_path / "v", stdin=LECTURE)
    text = nlpcli("vectors", "explain", tmp_path / "v", "apple", "eat").out
    assert "P(apple, eat) = 807 / 22837" in text and "P(apple) = 939 / 22837" in text
    assert "P(eat) = 1867 / 22837" in text and "= 3.394" in text
    (record,) = nlpcli("vectors", "explain", tmp_path / "v", "apple", "bread", "--json").records
    assert [each["context"] for each in record["contexts"]] == ["eat", "sugar"]
    assert sum(each["part"] for each in record["contexts"]) == pytest.approx(record["cosine"], abs=1e-6)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LECTURE.replace("\t233", ""), "line 3: has 3 counts, but the header in line 1 names 4 contexts"),
        (DRINKS.replace("chips 0", "chips 0 0"), "line 5: has 5 counts"),
        (LECTURE.replace("17", "-17"), 'line 4: "-17" is not a count'),
        (LECTURE.replace("17", "nan"), 'line 4: "nan" is not a count'),
        (LECTURE.replace("5648", "5,648"), 'line 4: "5,648" is not a count'),
        ("x;a;b\nc;7;5.648\n", "line 2: the point in 5.648 may mark thousands"),
        (LECTURE.replace("bread", "apple"), 'line 3: repeats the word "apple"'),
        ("a b\nx 0 0\n", "every count is 0"),
        ("", "not a table of counts"),
    ],
)
def test_a_bad_table_names_its_line(nlpcli, table, message):
    assert message in nlpcli("ppmi", "--table", stdin=table).error
