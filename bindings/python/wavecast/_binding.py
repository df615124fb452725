"""From a call's keys and layouts to a launch that lacks only addresses."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from . import _native, _spec
from ._arrays import Layout
from ._formats import Stored
from ._packing import dense_view, read_as, stored_shape, view
from .errors import InvalidArgumentError


class Request(NamedTuple):
    """All that decides a launch, but for addresses and the values of scalars."""

    context: _native.Context
    op: str
    words: tuple[tuple[str, object], ...]
    inputs: tuple[tuple[str, Layout], ...]
    out: tuple[Layout, ...] | None
    # The default of `to_packed`, if there is no `out`.
    packs: bool

    @property
    def device(self) -> tuple[int, int]:
        return self.inputs[0][1][0]

    def prepare(self) -> _spec.Prepared:
        """Sizes may be symbols."""
        prepared = _spec.prepare(
            self.context,
            self.device,
            self.op,
            self.words,
            tuple((name, stored) for name, (_, stored, _, _) in self.inputs),
            self.out[0][1] if self.out else None,
            self.packs or self.out is not None,
        )
        if self.out is not None and len(self.out) != len(prepared.outputs):
            results = ", ".join(prepared.outputs)
            raise InvalidArgumentError(
                f"{self.op}: out has {len(self.out)} arrays, but the results are {results}"
            )
        return prepared


class Binding(NamedTuple):
    bound: _native.Bound
    input_names: Sequence[str]
    # The results that have to be made. Their shapes count their dtypes.
    wanted: Sequence[tuple[Sequence[int], Stored]]
    workspace_size: int


@lru_cache(maxsize=4096)
def bind(request: Request) -> Binding:
    kernel, _, inputs, outputs = request.prepare()
    layouts = dict(request.inputs)
    views = [view(layouts[name], stored) for name, stored in inputs.items()]
    wanted = []
    if request.out is None:
        for shape, stored in zip(kernel.output_shapes(views), outputs.values(), strict=True):
            wanted.append((stored_shape(shape, stored), stored))
            views.append(dense_view(request.device, shape, stored))
    else:
        for layout, (role, stored) in zip(request.out, outputs.items(), strict=True):
            views.append(view(layout, read_as(layout[1], stored, role, "out's ")))
    bound = _native.Bound(kernel, views, len(inputs))
    return Binding(bound, tuple(inputs), wanted, bound.workspace_size())
