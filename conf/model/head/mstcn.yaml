_target_: spotting.models.MSTCN
stages: 3
layers: 5
width: 256
dropout: 0.5
