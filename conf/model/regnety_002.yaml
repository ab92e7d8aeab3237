backbone: regnety_002 # any name from timm.list_models()
pretrained: true # or false, or a file of weights
options: {} # for timm.create_model
shift: gsm # tsm or none
head:
  _target_: spotting.models.GRU
  layers: 1
  most_hidden: 768
dropout: 0.5
