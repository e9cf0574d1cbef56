import json
from pathlib import Path

import pytest

STORED = Path(__file__).parent.parent / "stored" / "version-1"
MODEL = STORED / "classifier-logreg.safetensors"
ROWS = [("positive", 'a "fine", warm café'), ("negative", "dull; too long"), ("positive", "one\ntwo")] * 3
QUOTED = [(label, '"' + text.replace('"', '""') + '"') for label, text in ROWS]
TABLES = {
    "t.csv": "id,text,label\n" + "".join(f"{at},{text},{label}\n" for at, (label, text) in enumerate(QUOTED)),
    "titled.csv": "Export;\n\nv1;v2\n"
    + "".join(f"{label};{text} \n" for label, text in QUOTED[:1] * 3 + QUOTED),
    "t.tsv": "".join(f"{label}\t{' '.join(text.split())}\n" for label, text in ROWS),
    "t.jsonl": "".join(json.dumps({"text": text, "label": label}) + "\n" for label, text in ROWS),
    "t.txt": "".join(f"__label__{label} {' '.join(text.split())}\n" for label, text in ROWS),
}


@pytest.mark.parametrize("path", sorted(STORED.glob("classifier-*")), ids=lambda path: path.name)
def test_damaged_classifiers(fuzz, path):
    uses = ["info FILE", "predict FILE --format tsv --explain --top 2", "eval FILE"]
    fuzz(path.name, path.read_bytes(), *uses, stdin=TABLES["t.tsv"])


@pytest.mark.parametrize("name", TABLES)
def test_damaged_tables(fuzz, name):
    uses = [["predict", MODEL, "FILE", "--append"], ["eval", MODEL, "FILE"]]
    fuzz(name, TABLES[name], "train FILE --task classify --threads 1 -o OUT.safetensors", *uses)
