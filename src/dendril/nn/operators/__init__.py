"""The custom operators, `torch.ops.dendril.*`. They trust `functional` to have checked shapes.

Each runs a Numba kernel on the CPU, a Triton kernel on a GPU, and chunks of PyTorch operations
anywhere else. The tensors of a call are float32 or float64, with the same device and leading
dimensions. A temperature is a scalar tensor, so that a new one does not make `torch.compile` start
again.
"""
