side: null # frames are resized until their shorter side is this long
features: null # a folder of <video>.npy, to read in place of the videos
