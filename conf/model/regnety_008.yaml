defaults: [regnety_002, _self_]

backbone: regnety_008
