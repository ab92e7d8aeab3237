# @package task
dilate: 0 # steps on either side of an event that get its class
foreground_weight: 5
