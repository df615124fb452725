"""Moves the sample's tensors to a device with their strides, and results back to NumPy."""

import numpy as np
from formats import BY_DTYPE, DTYPES, bits_of, dtype_of


class UnsupportedError(Exception):
    """The device's array library cannot express this call."""


class NumPyDevice:
    def upload(self, tensor, role):
        return tensor.codes.view(dtype_of(tensor.format))

    def download(self, array):
        return array


class TorchDevice:
    def __init__(self, name):
        import torch

        self._torch, self._name = torch, name

    def upload(self, tensor, role):
        name, codes = tensor
        if bits_of(name) < 8:
            if role == "zero_point":
                raise UnsupportedError(f"PyTorch has no dtype for a zero point in {name}")
            name = "u8"
        if any(stride < 0 for stride in codes.strides):  # PyTorch has no negative strides
            codes = codes.copy()
        memory = codes if codes.base is None else codes.base
        offset = (codes.ctypes.data - memory.ctypes.data) // codes.itemsize
        flat = self._torch.from_numpy(memory.reshape(-1).view(np.uint8).copy()).to(self._name)
        strides = [stride // codes.itemsize for stride in codes.strides]
        typed = flat.view(getattr(self._torch, DTYPES[name]))
        return typed.as_strided(codes.shape, strides, offset)

    def download(self, array):
        torch = self._torch
        name = BY_DTYPE.get(str(array.dtype).removeprefix("torch."), "u8")
        same_size = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
        return array.view(same_size[array.element_size()]).cpu().numpy().view(dtype_of(name))
