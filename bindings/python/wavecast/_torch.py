"""The adapter for PyTorch's tensors."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from . import _formats
from ._array_library import CPU, CUDA, HIP, ArrayLibrary, Device, Layout, Memory
from ._formats import ElementType
from .errors import InvalidArgumentError

# PyTorch's dtypes of under 8 bits, such as int4, are placeholders that define no storage.
_ELEMENT_TYPES = {
    getattr(torch, dtype): ElementType(name, False)
    for dtype, name in _formats.BY_DTYPE_NAME.items()
    if hasattr(torch, dtype) and _formats.BITS[name] >= 8
}
if hasattr(torch, "float4_e2m1fn_x2"):
    _ELEMENT_TYPES[torch.float4_e2m1fn_x2] = ElementType("e2m1", True)
_DTYPES = {element_type: dtype for dtype, element_type in _ELEMENT_TYPES.items()} | {
    ElementType("tf32", False): torch.float32
}


@cache
def dlpack_device(device: torch.device) -> Device:
    if device.type == "cuda":
        return HIP if torch.version.hip else CUDA, device.index
    if device.type in ("cpu", "meta"):
        return CPU, 0
    raise InvalidArgumentError(f"wavecast cannot run on PyTorch's device '{device}'")


def check_writable(tensor: Any) -> None:
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InvalidArgumentError("the output requires grad, and wavecast has no backward")


class Torch(ArrayLibrary):
    def layout(self, tensor: Any) -> Layout:
        """Also takes a fake tensor, which has no memory and whose sizes may be symbols."""
        element_type = _ELEMENT_TYPES.get(tensor.dtype)
        if element_type is None:
            raise InvalidArgumentError(f"wavecast has no format for {tensor.dtype}")
        if tensor.layout is not torch.strided or tensor.is_nested:
            raise InvalidArgumentError("a sparse or nested tensor has to be made dense first")
        device = (CPU, 0) if tensor.is_cpu else dlpack_device(tensor.device)
        return device, element_type, tensor.shape, tensor.stride()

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

    def mark_written(self, array: Any) -> None:
        # Autograd can then detect that a tensor it saved for backward was overwritten.
        if not array.is_inference():
            torch.autograd.graph.increment_version(array)

    def empty(self, like: Any, shape: Sequence[int], element_type: ElementType) -> Any:
        return like.new_empty(shape, dtype=_DTYPES.get(element_type, torch.uint8))

    def workspace(self, like: Any, size: int) -> Any:
        # PyTorch's allocator reuses freed memory only for later work on the same stream.
        return like.new_empty(size, dtype=torch.uint8)

    def stream(self, array: Any) -> int:
        return int(torch.cuda.current_stream(array.device).cuda_stream) if array.is_cuda else 0


TORCH = Torch()
