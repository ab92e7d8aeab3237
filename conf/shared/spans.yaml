# @package dataset
# A data set of labelled clips or segments.
defaults: [videos@_here_, arrays@_here_, _self_]
