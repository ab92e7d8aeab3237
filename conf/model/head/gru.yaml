_target_: spotting.models.GRU
layers: 1
most_hidden: 768
