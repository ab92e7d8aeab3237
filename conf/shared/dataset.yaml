# @package dataset
defaults: [videos@_here_, _self_]

grid: null # bins in a second, for SoccerNet's metrics
