"""From uint8 frames to a model's input: crop, flip, blur, colour, normalisation and mixup."""
