# @package _global_
# Small enough to learn the generated data from nothing on two CPU cores.
model: {backbone: test_resnet, pretrained: false}
optim: {lr: 4e-3, warmup_epochs: 1}
