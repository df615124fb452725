"""Works out everything about a launch except its addresses and scalars, once for each signature."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from . import _native, _spec
from ._array_library import Device, Layout
from ._formats import ElementType
from ._packing import array_shape, dense_view, kernel_view, reinterpret
from .errors import InvalidArgumentError


class CallSignature(NamedTuple):
    """All that decides a launch, except its addresses and the values of its scalars."""

    context: _native.Context
    op: str
    keys: tuple[tuple[str, object], ...]
    inputs: tuple[tuple[str, Layout], ...]
    out: tuple[Layout, ...] | None
    # The default of `to_packed`, if there is no `out`.
    packs_by_default: bool

    @property
    def device(self) -> Device:
        return self.inputs[0][1][0]

    def prepare(self) -> _spec.PreparedKernel:
        """Finds the kernel. It reads no sizes, so they may be torch.compile's symbols."""
        prepared = _spec.prepare(
            self.context,
            self.device,
            self.op,
            self.keys,
            tuple((name, element_type) for name, (_, element_type, _, _) in self.inputs),
            self.out[0][1] if self.out else None,
            self.packs_by_default or self.out is not None,
        )
        if self.out is not None and len(self.out) != len(prepared.outputs):
            results = ", ".join(prepared.outputs)
            raise InvalidArgumentError(
                f"{self.op}: out has {len(self.out)} arrays, but the results are {results}"
            )
        return prepared


class LaunchPlan(NamedTuple):
    kernel: _native.BoundKernel
    # In the order in which the kernel takes them.
    input_names: Sequence[str]
    # The array shape and element type of each result. Empty if the caller gave `out`.
    to_allocate: Sequence[tuple[Sequence[int], ElementType]]
    workspace_size: int


@lru_cache(maxsize=4096)
def plan_launch(signature: CallSignature) -> LaunchPlan:
    kernel, inputs, outputs = signature.prepare()
    layouts = dict(signature.inputs)
    views = [kernel_view(layouts[name], element_type) for name, element_type in inputs.items()]
    to_allocate = []
    if signature.out is None:
        for shape, element_type in zip(kernel.output_shapes(views), outputs.values(), strict=True):
            to_allocate.append((array_shape(shape, element_type), element_type))
            views.append(dense_view(signature.device, shape, element_type))
    else:
        for layout, (name, element_type) in zip(signature.out, outputs.items(), strict=True):
            views.append(kernel_view(layout, reinterpret(layout[1], element_type, f"out's {name}")))
    bound = _native.BoundKernel(kernel, views, len(inputs))
    return LaunchPlan(bound, tuple(inputs), to_allocate, bound.workspace_size())
