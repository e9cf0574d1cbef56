import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nlpcli.nn.lesson import Share
from nlpcli.tasks.batches import Batches, TokenBatches, alike_in_length
from nlpcli.tasks.splitting import held_out_rows


def test_each_label_gives_its_share_and_the_seed_decides_which_rows():
    targets = np.repeat([0, 1, 2], [200, 50, 1])
    texts = [f"text {row}" for row in range(len(targets))]
    first, again, other = (held_out_rows(texts, targets, 0.2, seed) for seed in (0, 0, 1))
    assert np.bincount(targets[first], minlength=3).tolist() == [40, 10, 0]
    assert (first == again).all() and (first != other).any()


@given(
    st.lists(st.tuples(st.sampled_from(["a b", "A  b", *"cdefgh"]), st.integers(0, 2)), min_size=1),
    st.integers(0, 9),
)
def test_copies_stay_on_one_side_and_every_label_trains(rows, seed):
    texts, targets = (
        [text for text, _ in rows],
        np.unique([label for _, label in rows], return_inverse=True)[1],
    )
    is_held_out = held_out_rows(texts, targets, 0.3, seed)
    plain = np.array([" ".join(text.lower().split()) for text in texts])
    assert not set(plain[is_held_out]) & set(plain[~is_held_out])
    assert set(targets[~is_held_out]) == set(targets)


def test_an_epoch_deals_each_row_once():
    rows, lengths = np.arange(5, 1005), np.random.default_rng(0).integers(1, 50, 1005)
    batches = Batches(rows, lengths, 32, seed=0)
    shares = [Share(step, part, 2, None) for step in range(batches.epoch_steps) for part in (0, 1)]
    assert sorted(np.concatenate(list(map(batches.at, shares)))) == rows.tolist()


def test_a_long_text_does_not_pad_the_short_ones():
    groups = list(alike_in_length(np.array([3, 900, 4, 0, 5]), 4096))
    assert [group.tolist() for group in groups] == [[1, 4], [2, 0, 3]]


def test_token_batches_have_every_text_once_and_about_equal_tokens():
    lengths = np.append(np.random.default_rng(0).integers(1, 30, 500), 2000)  # the last outweighs a batch
    batches = TokenBatches(np.arange(len(lengths)), lengths, 20, seed=0)
    dealt = [batches.at(Share(step, 0, 1, None)) for step in range(batches.epoch_steps)]
    assert sorted(np.concatenate(dealt)) == list(range(len(lengths))) and all(map(len, dealt))
    usual = [lengths[rows] for rows in dealt if 500 not in rows]
    assert np.ptp([each.sum() for each in usual]) < 60  # one text more or fewer at each end
    assert sum(len(each) * each.max() for each in usual) < 1.1 * sum(map(sum, usual))
