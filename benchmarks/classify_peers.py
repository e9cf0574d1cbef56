"""The linear peers, each a whole process: `classify_peers.py PEER ARGUMENT...`. Most print their accuracy."""

import json
import pickle
import sys
from itertools import islice
from pathlib import Path


def read(path):
    rows = [line.split("\t", 1) for line in Path(path).read_text("utf-8").split("\n") if line]
    return [text for _, text in rows], [label for label, _ in rows]


def sklearn(train, test, seed, saved=None):
    """TF-IDF of word 1-2-grams and of character 3-5-grams, under a linear SVM."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    pipeline = make_pipeline(make_union(words, characters), LinearSVC(random_state=int(seed))).fit(
        *read(train)
    )
    print(json.dumps({"accuracy": pipeline.score(*read(test))}))
    if saved:
        Path(saved).write_bytes(pickle.dumps(pipeline))


def sklearn_predict(saved, lines):
    pipeline = pickle.loads(Path(saved).read_bytes())
    with Path(lines).open(encoding="utf-8") as file:
        while batch := list(islice(file, 10_000)):
            print("\n".join(pipeline.predict(batch)))


def fasttext(train, test, seed):
    """The files are in fastText's own format already."""
    import fasttext

    model = fasttext.train_supervised(train, wordNgrams=2, epoch=25, thread=2, seed=int(seed), verbose=0)
    print(json.dumps({"accuracy": model.test(test)[1]}))


def multinomial_nb(train, test):
    """Prints each test text's probabilities, with labels in alphabetical order."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(CountVectorizer(token_pattern=r"\S+"), MultinomialNB()).fit(*read(train))
    print(json.dumps(pipeline.predict_proba(read(test)[0]).tolist()))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
