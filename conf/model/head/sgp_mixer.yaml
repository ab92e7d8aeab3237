_target_: spotting.models.SGPMixer
levels: 2
kernel: 9
ratio: 4 # of the wide kernel to the narrow one
