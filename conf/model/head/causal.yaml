_target_: spotting.models.causal.Causal
layers: 6
width: 512
heads: 4
dropout: 0.1
