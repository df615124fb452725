"""PyTorch's tensors."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from . import _formats
from ._arrays import CPU, CUDA, HIP, Kind, Layout, Memory
from ._formats import Stored
from .errors import InvalidArgumentError

# PyTorch's int4 and its like are names with no storage of their own.
_STORED = {
    getattr(torch, dtype): Stored(name, False)
    for dtype, name in _formats.BY_DTYPE_NAME.items()
    if hasattr(torch, dtype) and _formats.BITS[name] >= 8
}
if hasattr(torch, "float4_e2m1fn_x2"):
    _STORED[torch.float4_e2m1fn_x2] = Stored("e2m1", True)
_DTYPES = {stored: dtype for dtype, stored in _STORED.items()} | {
    Stored("tf32", False): torch.float32
}


@cache
def number_of(device: torch.device) -> tuple[int, int]:
    if device.type == "cuda":
        return HIP if torch.version.hip else CUDA, device.index
    if device.type in ("cpu", "meta"):
        return CPU, 0
    raise InvalidArgumentError(f"wavecast cannot run on PyTorch's device '{device}'")


def check_writable(tensor: Any) -> None:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InvalidArgumentError("the output requires grad, and wavecast has no backward")


class Torch(Kind):
    def layout(self, tensor: Any) -> Layout:
        """For a tensor that may have no memory, and sizes that may be symbols."""
        stored = _STORED.get(tensor.dtype)
        if stored is None:
            raise InvalidArgumentError(f"wavecast has no format for {tensor.dtype}")
        if tensor.layout is not torch.strided or tensor.is_nested:
            raise InvalidArgumentError("a sparse or nested tensor has to be made dense first")
        device = (CPU, 0) if tensor.is_cpu else number_of(tensor.device)
        return device, stored, tensor.shape, tensor.stride()

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        if array.is_neg():
            raise InvalidArgumentError("a lazily negated tensor needs resolve_neg() first")
        if writes:
            check_writable(array)
        layout, address = self.layout(array), array.data_ptr()
        if not address and array.numel():
            raise InvalidArgumentError(
                f"this {type(array).__name__} on {array.device} has no memory"
            )
        return address, layout, None

    def address(self, array: Any, stream: int) -> int:
        return int(array.data_ptr())

    def note_write(self, array: Any) -> None:
        if not array.is_inference():
            torch.autograd.graph.increment_version(array)

    def empty(self, like: Any, shape: Sequence[int], stored: Stored) -> Any:
        return like.new_empty(shape, dtype=_DTYPES.get(stored, torch.uint8))

    def workspace(self, like: Any, size: int) -> Any:
        # PyTorch may hand the memory on as soon as it is dropped, which is safe on its own stream.
        return like.new_empty(size, dtype=torch.uint8)

    def stream(self, array: Any) -> int:
        return int(torch.cuda.current_stream(array.device).cuda_stream) if array.is_cuda else 0


TORCH = Torch()
