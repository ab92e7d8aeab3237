_target_: spotting.models.ASFormer
decoders: 3
layers: 5
width: 64
dropout: 0.5
channel_dropout: 0.3 # of the features, for a whole clip
