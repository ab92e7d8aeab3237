# published/ has T-DEED's values for each data set, under a key that no other head reads.
_target_: spotting.models.SGPMixer
levels: ${oc.select:_sgp_mixer.levels,2}
kernel: ${oc.select:_sgp_mixer.kernel,9}
ratio: ${oc.select:_sgp_mixer.ratio,4} # of the wide kernel to the narrow one
