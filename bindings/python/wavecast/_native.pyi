from collections.abc import Mapping, Sequence
from typing import TypeAlias

_Device: TypeAlias = tuple[int, int]
_View: TypeAlias = tuple[int, _Device, int, Sequence[int], Sequence[int], bool]

def version() -> str: ...
def format_from_name(name: str, /) -> int: ...
def format_name(format: int, /) -> str: ...
def format_bits(format: int, /) -> int: ...
def make_context(texts: Mapping[str, str], numbers: Mapping[str, int], /) -> Context: ...
def lend(owner: object, address: int, shape: Sequence[int], code: int, bits: int, /) -> object: ...

class Source:
    def __init__(
        self,
        text: str,
        file_name: str,
        entry: str,
        parameters: str,
        headers: Mapping[str, str],
        include_dirs: Sequence[str],
        options: Sequence[str],
        hip_header: bool,
        /,
    ) -> None: ...

class Context:
    def counters(self) -> dict[str, float]: ...
    def kernel(self, spec: str, device: _Device, /) -> Kernel: ...
    def compile(self, source: Source, device: _Device, /) -> Function: ...
    def warm(self, specs: str, target: str, /) -> tuple[int, int]: ...
    def warm_manifest(self, path: str, target: str, /) -> tuple[int, int]: ...

class Kernel:
    def input_names(self) -> list[str]: ...
    def output_names(self) -> list[str]: ...
    def output_format(self, index: int, /) -> int: ...
    def plan(self, inputs: Sequence[_View], /) -> tuple[list[list[int]], int]:
        """The outputs' shapes, and the bytes of workspace."""
    def launch(
        self,
        inputs: Sequence[_View],
        outputs: Sequence[_View],
        reals: Sequence[tuple[str, float, int]],
        counters: Sequence[tuple[str, int, int]],
        stream: int,
        workspace: tuple[int, int],
        /,
    ) -> None: ...

class Function:
    def warp_size(self) -> int: ...
    def argument_sizes(self) -> list[int]: ...
    def launch(
        self,
        blocks: Sequence[int],
        threads: Sequence[int],
        shared_bytes: int,
        stream: int,
        arguments: Sequence[bytes],
        /,
    ) -> None: ...

class Borrowed:
    def __init__(self, source: object, for_writing: bool, /) -> None: ...
    def describe(self) -> tuple[int, _Device, int, int, list[int], list[int]]:
        """The address, device, format, lanes, shape and strides."""
