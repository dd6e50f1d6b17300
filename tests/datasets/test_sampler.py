from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmground.datasets import EvalSampler, TrainSampler, collate


class Rows(SimpleNamespace):
    def __len__(self):
        return self.count

    @property
    def rows(self):
        return [SimpleNamespace(vid=f"v{row % 20}") for row in range(self.count)]

    def clip_counts(self):
        return np.arange(self.count) * 7 % 10


def rows_drawn(kind, count, batch_size, rank=0, ranks=1, epoch=0, **options):
    with patch("mmground.datasets.sampler.get_dist_info", return_value=(rank, ranks)):
        sampler = kind(Rows(count=count), batch_size, seed=3, **options)
    sampler.epoch = epoch
    rows = [draw.row for draw in sampler]
    assert len(rows) == len(sampler)
    return rows


@given(st.integers(1, 40), st.integers(1, 5), st.integers(1, 4), st.integers(1, 3))
def test_ranks_take_equal_shares_that_cover_every_row(count, batch_size, ranks, buckets):
    shares = [
        rows_drawn(TrainSampler, count, batch_size, rank, ranks, bucket_batches=buckets)
        for rank in range(ranks)
    ]
    assert {len(share) for share in shares} == {-(-count // ranks)}
    assert set(np.ravel(shares)) == set(range(count))


@given(st.integers(1, 40), st.integers(1, 4))
def test_evaluation_draws_each_row_exactly_once(count, ranks):
    shares = [rows_drawn(EvalSampler, count, 4, rank, ranks) for rank in range(ranks)]
    assert sorted(row for share in shares for row in share) == list(range(count))


def test_evaluation_starts_with_the_longest_and_keeps_a_videos_rows_together():
    assert rows_drawn(EvalSampler, 40, 4)[:4] == [17, 37, 7, 27]


def test_two_ranks_see_the_batches_of_one_with_twice_the_size():
    halves = [rows_drawn(TrainSampler, 20, 3, rank, 2) for rank in range(2)]
    assert np.transpose(halves).ravel().tolist() == rows_drawn(TrainSampler, 20, 6)


def test_the_order_changes_with_the_epoch():
    assert rows_drawn(TrainSampler, 20, 4) != rows_drawn(TrainSampler, 20, 4, epoch=1)


def test_buckets_put_videos_of_one_length_together():
    rows = rows_drawn(TrainSampler, 40, 4, bucket_batches=10)
    assert not np.ptp(Rows(count=40).clip_counts()[rows].reshape(10, 4), axis=1).any()


def test_collate_pads_arrays_and_marks_what_is_real():
    batch = collate([{"x": np.ones((n, 2), np.float32), "n": n, "s": "a"} for n in (1, 2)])
    assert batch["x"].tolist() == [[[1, 1], [0, 0]], [[1, 1], [1, 1]]]
    assert batch["x_mask"].tolist() == [[True, False], [True, True]]
    assert (batch["n"].tolist(), batch["s"]) == ([1, 2], ["a", "a"])
