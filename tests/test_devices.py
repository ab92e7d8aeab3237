import pytest

from spotting.devices import spread


@pytest.mark.parametrize(
    ("name", "rank", "cards", "expected"),
    [
        ("auto", "1", 2, "cuda:1"),
        ("cuda", "2", 2, "cuda:0"),
        ("cuda:0", "1", 2, "cuda:0"),
        ("cpu", "1", 2, "cpu"),
        ("auto", "1", 0, "auto"),
        ("auto", None, 2, "auto"),
    ],
)
def test_ranks_that_work_alone_take_the_cards_in_turn(monkeypatch, name, rank, cards, expected):
    monkeypatch.setattr("torch.cuda.is_available", lambda: cards > 0)
    monkeypatch.setattr("torch.cuda.device_count", lambda: cards)
    if rank:
        monkeypatch.setenv("LOCAL_RANK", rank)
    assert spread(name) == expected
