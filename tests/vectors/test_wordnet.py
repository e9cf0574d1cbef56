import dataclasses
import functools
import hashlib
import http.server
import shutil
import threading
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

from nlpcli.files.corpora import catalogue
from nlpcli.vectors.wordnet import WordNet, database, location

# name: (kind, words, pointers as "symbol target source-and-target words")
SYNSETS = {
    "thing": ("n", "thing", []),
    "animal": ("n", "animal beast", ["@ thing 0000"]),
    "pet": ("n", "pet", ["@ thing 0000"]),
    "dog": ("n", "dog house_dog", ["@ animal 0000", "@ pet 0000"]),
    "goose": ("n", "goose", ["@ animal 0000"]),
    "fool": ("n", "goose " + " ".join(f"fool{letter}" for letter in "abcdefghij"), ["@ thing 0000"]),
    "laika": ("n", "Laika", ["@i dog 0000"]),
    "move": ("v", "move", []),
    "chase": ("v", "chase dog", ["@ move 0000"]),
    "try": ("v", "try", []),
    "large": ("a", "large big", ["! small 0101", "! small 0202", "& huge 0000"]),
    "small": ("a", "small little(a)", ["! large 0101", "! large 0202"]),
    "huge": ("s", "huge", ["& large 0000"]),
}
PARTS = {"n": "noun", "v": "verb", "a": "adj", "s": "adj"}
LICENCE = "  1 A licence comes first.  \n"


def data_line(name, offsets):
    kind, words, pointers = SYNSETS[name]
    fields = [f"{offsets[name]:08} 00 {kind} {len(words.split()):02x}", *(f"{w} 0" for w in words.split())]
    fields.append(f"{len(pointers):03}")
    for symbol, target, ends in map(str.split, pointers):
        fields.append(f"{symbol} {offsets[target]:08} {SYNSETS[target][0]} {ends}")
    return " ".join(fields) + (" 01 + 02 00" if kind == "v" else "") + f" | what {name} means  \n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A miniature database in WordNet's format."""
    folder = tmp_path / "wordnet"
    folder.mkdir()
    offsets = defaultdict(int)
    for part in location.PARTS_OF_SPEECH:
        names = [name for name, (kind, *_) in SYNSETS.items() if PARTS[kind] == part]
        size, index = len(LICENCE), defaultdict(list)
        for name in names:
            offsets[name], size = size, size + len(data_line(name, offsets))
            for word in SYNSETS[name][1].split():
                index[word.lower().removesuffix("(a)")].append(f"{offsets[name]:08}")
        rows = [
            f"{w} {part[0]} {len(at)} 1 @ {len(at)} 0 {' '.join(at)}  \n" for w, at in sorted(index.items())
        ]
        (folder / f"data.{part}").write_text(LICENCE + "".join(data_line(name, offsets) for name in names))
        (folder / f"index.{part}").write_text(LICENCE + "".join(rows))
        (folder / f"{part}.exc").write_text({"noun": "geese goose\n", "adj": "bigger big\n"}.get(part, ""))
    monkeypatch.setenv("WNSEARCHDIR", str(folder))
    return folder


def test_synonyms_by_sense_with_glosses(nlpcli, folder):
    assert nlpcli("wordnet", "synonyms", "Dogs").out == (
        "Dogs\tdog.n.01\thouse dog\twhat dog means\nDogs\tdog.v.01\tchase\twhat chase means\n"
    )
    (record,) = nlpcli("wordnet", "synonyms", "geese", "--pos", "noun", "--json").records
    assert [record] == nlpcli("wordnet", "synonyms", "--pos", "noun", "--json", stdin="geese").records
    first, second = record["senses"]
    assert (first["synonyms"], second["sense"], len(second["synonyms"])) == ([], "goose.n.02", 10)


@pytest.mark.parametrize("few_searches", [0, 1000])
def test_every_lemma_is_found_and_no_part_of_one(folder, monkeypatch, few_searches):
    monkeypatch.setattr(database, "_FEW_SEARCHES", few_searches)
    wordnet = WordNet()
    for name, (_, words, _) in SYNSETS.items():
        for word in words.replace("(a)", "").split():
            assert f"what {name} means" in [sense.synset.gloss for sense in wordnet.senses(word)]
    assert not any(wordnet.senses(word) for word in ["", " ", "do", "dog n", "1", "aaa", "zzz", "é"])


@pytest.mark.parametrize(
    ("word", "base"),
    [
        ("chasing", "chase"),
        ("tries", "try"),
        ("bigger", "big"),
        ("hugest", "huge"),
        ("house dogs", "house dog"),
    ],
)
def test_inflected_forms(folder, word, base):
    assert {sense.lemma for sense in WordNet().senses(word)} == {base}


def test_antonyms_belong_to_words_and_reach_satellites_indirectly(nlpcli, folder):
    records = nlpcli("wordnet", "antonyms", "big", "large", "huge", "--json").records
    big, large, huge = (record["senses"][0] for record in records)
    assert (big["antonyms"], large["antonyms"], huge["antonyms"]) == (["little"], ["small"], [])
    assert huge["indirect"] == ["small", "little"]
    assert "no antonyms" in nlpcli("wordnet", "antonyms", "dog").err


def test_hypernym_chains_fork_and_follow_instances(nlpcli, folder):
    (record,) = nlpcli("wordnet", "hypernyms", "laika", "--json").records
    assert record["senses"][0]["hypernyms"] == [["dog", "animal", "thing"], ["dog", "pet", "thing"]]


def test_path_similarity(nlpcli, folder):
    pairs = "dog goose\nbeast animal\nlaika pet\nchase try\nbig small\n\n"
    records = nlpcli("wordnet", "similarity", "--json", stdin=pairs).records
    assert [each["similarity"] for each in records] == [1 / 3, 1, 1 / 3, 1 / 4, None, None]
    assert (
        nlpcli("wordnet", "similarity", "dog", "geese").out
        == "dog\tgeese\t0.3333\tdog.n.01\tgoose.n.01\tanimal\n"
    )


def test_a_filter_gives_a_line_for_each_line(nlpcli, folder):
    assert nlpcli("wordnet", "synonyms", stdin="dog\n\nzzz\n").out == "dog\thouse dog\tchase\n\nzzz\n"


def test_neighbours_are_marked(nlpcli, folder, tmp_path):
    (tmp_path / "v.txt").write_text("large 1 0\nsmall 9 1\nbig 8 2\nlarger 7 3\ndog 1 9\n")
    rows = nlpcli("vectors", "neighbors", tmp_path / "v.txt", "large", "--wordnet").out.splitlines()
    assert [row.split("\t")[3] for row in rows] == ["antonym", "synonym", "same word", ""]


def test_what_is_wrong_is_named(nlpcli, folder, monkeypatch):
    assert "did you mean animal" in nlpcli("wordnet", "synonyms", "aminal").error
    assert "only as noun" in nlpcli("wordnet", "synonyms", "goose", "--pos", "verb").error
    (folder / "data.noun").write_bytes((folder / "data.noun").read_bytes().replace(b"\n", b"\r\n"))
    assert "data.noun: is damaged" in nlpcli("wordnet", "synonyms", "dog").error
    monkeypatch.setenv("WNSEARCHDIR", str(folder.parent))
    assert "WNSEARCHDIR" in nlpcli("wordnet", "synonyms", "dog").error


def test_without_a_copy_it_is_downloaded_once(nlpcli, folder, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "served.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"wordnet/{path.name}")
    shutil.rmtree(folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        checksum = "md5:" + hashlib.md5((tmp_path / "served.zip").read_bytes()).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}/served.zip"
        monkeypatch.setitem(
            catalogue(), "wordnet", dataclasses.replace(catalogue()["wordnet"], url=url, checksum=checksum)
        )
        monkeypatch.setattr(location, "SYSTEM_FOLDERS", ())
        monkeypatch.delenv("WNSEARCHDIR")
        monkeypatch.delenv("WNHOME", raising=False)
        monkeypatch.setenv("NLPCLI_CACHE", str(tmp_path / "cache"))
        assert "beast" in nlpcli("wordnet", "synonyms", "animal").out
    assert "beast" in nlpcli("wordnet", "synonyms", "animal").out
    assert nlpcli("corpora", "cat", "wordnet").out.startswith("what thing means\nwhat animal means\n")


@pytest.mark.skipif(not Path(location.SYSTEM_FOLDERS[0]).is_dir(), reason="wordnet-base is not installed")
def test_the_real_database():
    wordnet = WordNet(Path(location.SYSTEM_FOLDERS[0]))
    assert len(wordnet.senses("dog", ["noun"])) == 7
    assert wordnet.route("dog", "cat", ["noun"]).similarity == 0.2
    assert wordnet.base_forms("axes", "noun") == ["ax", "axis"]
    assert (
        wordnet.relation("good", "bad") == "antonym" and wordnet.relation("cars", "automobile") == "synonym"
    )
    assert wordnet.hypernym_chains(wordnet.senses("panda")[0].synset)[0][-1].words == ("entity",)
