defaults: [regnety_002, _self_]

backbone: convnext_tiny
