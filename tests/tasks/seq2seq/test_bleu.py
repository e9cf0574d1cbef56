import math

import pytest

from nlpcli.tasks.seq2seq.bleu import Bleu, split_13a


def tally(*pairs):
    bleu = Bleu()
    for output, reference in pairs:
        bleu.add(output.split(), reference.split())
    return bleu


def test_counts_add_up_over_the_corpus_before_they_are_divided():
    bleu = tally(("a b c d e", "a b c d x"), ("p q", "p q"))
    assert (bleu.matches, bleu.totals) == ([6, 4, 2, 1], [7, 5, 3, 2])
    assert bleu.score == pytest.approx(100 * (6 / 7 * 4 / 5 * 2 / 3 * 1 / 2) ** 0.25)


def test_a_word_matches_only_as_often_as_the_reference_has_it():
    assert tally(("the " * 7, "the cat is on the mat")).matches == [2, 0, 0, 0]


def test_a_short_output_pays_for_its_brevity():
    assert tally(("a b c d", "a b c d e f")).score == pytest.approx(100 * math.exp(1 - 6 / 4))


def test_an_order_without_a_match_is_smoothed():
    assert tally(("a b x d", "a b c d")).score == pytest.approx(
        100 * (3 / 4 * 1 / 3 * 0.5 / 2 * 0.25) ** 0.25
    )


@pytest.mark.parametrize("output", ["", "w x y z", "a b c"])
def test_no_match_or_no_four_gram_scores_zero(output):
    assert tally((output, "a b c")).score == 0


def test_the_standard_split():
    tokens = split_13a('It\'s well-known: "3.5-4,000" &amp; more, e.g. 7.')
    assert " ".join(tokens) == 'It\'s well-known : " 3.5 - 4,000 " & more , e . g . 7 .'
