import pytest

QUICK = ["--steps", 120, "--hidden", 16, "--embedding", 16, "--threads", 1]

CONLLU = """\
# sent_id = 1
# text = I don't_ like #tags
1	I	I	PRON	PRP	_	4	nsubj	_	_
2-3	don't	_	_	_	_	_	_	_	SpaceAfter=No
2	do	do	AUX	VBP	_	4	aux	_	_
3	n't	not	PART	RB	_	4	advmod	_	_
4	_	_	SYM	NFP	_	0	root	_	_
4.1	like	like	VERB	VB	_	_	_	0:root	_
5	#tags	#tag	NOUN	NNS	Number=Plur	4	obj	_	_

# sent_id = 2
1	10 000	10 000	NUM	CD	_	2	nummod	_	_
2	cafés	café	NOUN	NNS	Number=Plur	0	root	_	_

"""


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tag")


@pytest.fixture(scope="session")
def train(nlpcli):
    """Trains a small tagger: `train(output, *arguments)`."""
    return lambda output, *arguments, **more: nlpcli("train", "-o", output, *QUICK, *arguments, **more)


@pytest.fixture(scope="session")
def names(train, folder):
    """A tagger of named entities."""
    path = folder / "names.safetensors"
    assert train(path, "corpus:entities", "--steps", 250, "--lr", 0.03, "--dropout", 0.2).code == 0
    return path


@pytest.fixture(scope="session")
def treebank(folder):
    path = folder / "tiny.conllu"
    path.write_text(CONLLU, "utf-8")
    return path


@pytest.fixture(scope="session")
def parts_of_speech(train, folder, treebank):
    """A tagger that knows the two sentences of `treebank` by heart."""
    path = folder / "pos.safetensors"
    assert train(path, treebank).code == 0
    return path
