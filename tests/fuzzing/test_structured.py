from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored" / "version-1"
TAGGER, TRANSLATOR = STORED / "tagger-lstm.safetensors", STORED / "translator.safetensors"
TRAIN = "train FILE --hidden 8 --embedding 4 --steps 2 --threads 1 -o OUT.safetensors --task"

COLUMNS = "-DOCSTART- -X- O\n\n# id = 1\nZoë NNP B-PER\nsings VBZ O\n\nin IN O\nOslo NNP B-LOC\n\n"
CONLLU = (
    "# text = I don't\n1\tI\tI\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tdo\tdo\tAUX\tVBP\t_\t0\troot\t_\t_\n3\tn't\tnot\tPART\tRB\t_\t2\tadvmod\t_\t_\n\n"
)


@pytest.mark.parametrize("path", sorted(STORED.glob("tagger-*")), ids=lambda path: path.name)
def test_damaged_taggers(fuzz, path):
    uses = ["info FILE", "predict FILE", "predict FILE --format lines --json"]
    fuzz(path.name, path.read_bytes(), *uses, stdin=COLUMNS)


def test_damaged_translators(fuzz):
    uses = ["info FILE", "predict FILE --top 3", "eval FILE", "inspect FILE"]
    fuzz(TRANSLATOR.name, TRANSLATOR.read_bytes(), *uses, stdin="abc\tcba\n\nzé\tb\n")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [("rows.conll", COLUMNS, []), ("rows.conllu", CONLLU, ["--label", "misc"]), ("rows.txt", COLUMNS, [])],
    ids=["columns", "CoNLL-U", "with no name to go by"],
)
def test_damaged_conll(fuzz, name, text, options):
    predict = ["predict", TAGGER, "FILE", *options]
    fuzz(name, text * 2, f"{TRAIN} tag", predict, [*predict, "--json"])


def test_damaged_pairs(fuzz):
    uses = [[command, TRANSLATOR, "FILE"] for command in ("predict", "eval", "inspect")]
    fuzz("pairs.tsv", 'source\ttarget\nabc\tcba\n\n"a ""b"""\tcafé au lait\n', f"{TRAIN} seq2seq", *uses)
