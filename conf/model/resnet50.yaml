defaults: [regnety_002, _self_]

backbone: resnet50
