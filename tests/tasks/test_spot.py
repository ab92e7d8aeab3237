import torch

from spotting.tasks.spot import SpotSettings, Spotting


def test_the_loss_is_weighted_cross_entropy_and_ignores_padding():
    logits = torch.randn(1, 6, 3, requires_grad=True)
    targets = torch.rand(1, 6, 3).softmax(-1)
    targets[0, -1] = 0
    loss = Spotting(("a", "b"), SpotSettings(0, 5)).loss(logits, targets)
    weights = torch.tensor([1.0, 5, 5])
    torch.testing.assert_close(
        loss, torch.nn.functional.cross_entropy(logits[0], targets[0], weights)
    )
    assert not torch.autograd.grad(loss, logits)[0][0, -1].any()
