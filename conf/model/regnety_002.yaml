backbone: regnety_002 # any name from timm.list_models(), or a class of your own as `_target_`
pretrained: true # or false, or a file of weights
options: {} # for timm.create_model
shift: gsm # gsf, tsm, tsm_skip or none
shift_stages: null # such as [3, 4]; by default, all
dropout: 0.5 # before the classifier
