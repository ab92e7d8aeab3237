"""RegNet and the GRU in Triton kernels: the same functions as the modules, with their weights.

A small RegNet does little arithmetic on large tensors, so its time is the number of trips that
they make through memory. These kernels save trips. Activations are contiguous [frames, H, W, C].
"""
