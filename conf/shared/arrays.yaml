side: null # frames are resized until their shorter side is this long
features: null # a folder of <video>.npy, to read in place of the videos
feature_rate: null # their rows in a second, unless we extracted them
