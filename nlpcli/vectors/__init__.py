"""Word meaning: co-occurrence, PPMI, word2vec and WordNet."""
