"""The kinds of classifier and of feature, by name. Help reads this, so it imports nothing."""

LINEAR = ("logreg", "nb")
RECURRENT = ("rnn", "lstm", "gru")
TRANSFORMER = "transformer"
NEURAL = ("dan", "cnn", *RECURRENT, TRANSFORMER)
MODELS = (*LINEAR, *NEURAL)

TITLES = {
    "logreg": "logistic regression",
    "nb": "naive Bayes",
    "dan": "averaged embeddings",
    "cnn": "CNN",
    "rnn": "RNN",
    "lstm": "LSTM",
    "gru": "GRU",
    TRANSFORMER: "Transformer",
}

WORDS, CHARACTERS, DESIGNED = "words", "chars", "designed"
FAMILIES = (WORDS, "bigrams", "trigrams", "skipgrams", "shapes", "openers", CHARACTERS, DESIGNED)
POOLINGS = ("max", "mean", "last")

MAX_LABELS = 2000
