from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Queue = tuple[int, int, int]
_Start = tuple[int, int, int]

version: str

class ServiceError(RuntimeError): ...
class DataLossError(ServiceError): ...

class View:
    dimensions: tuple[int, ...]
    dtype: int
    device: tuple[int, int]
    trusted: bool

class Request:
    count: int
    floor: float | None
    def __init__(
        self,
        distribution: str,
        parameters: dict[str, float | View],
        dimensions: Sequence[int],
        seed: int | None,
        stream: int,
        offset: int,
        dtype: int,
        log: bool,
        devices: list[str],
        /,
    ) -> None: ...
    def place(self, seed: int, stream: int, offset: int, /) -> None: ...
    def choose(self, component: int, /) -> None: ...

class Rng:
    seeded: bool
    def __init__(self, seed: int | None, stream: int, offset: int, /) -> None: ...
    def position(self) -> _Start: ...
    def take(self, count: int, use: Callable[[int, int, int], Any], /) -> Any: ...
    def spawn(self, count: int, /) -> list[Rng]: ...
    def quick(self, call: tuple[Any, ...], /) -> Any: ...

class Client:
    def fill(self, request: Request, out: View, /) -> None: ...
    def hear_of_losses(self) -> None: ...
    def fell_back_from(self) -> str: ...
    def devices(self) -> list[tuple[str, str, str, bool, str, str, float]]: ...

class Reader:
    def __init__(
        self,
        client: Client,
        request: Request,
        batch: int,
        cuda_uuid: str | None,
        /,
    ) -> None: ...
    def seed(self) -> int: ...
    def next(self) -> tuple[int, int]: ...

def connect(
    server: str,
    retry_for: float,
    ca: str,
    cert: str,
    key: str,
    token_file: str,
    use_proxy: bool,
    fallback: bool,
    max_nodes: int,
    /,
) -> Client: ...
def audit(
    values: NDArray[np.float64],
    request: Request,
    guess_dtype: bool,
    rows: bool,
    named: bool,
    /,
) -> tuple[
    str,
    list[tuple[str, str]],
    list[tuple[str, bool, float, str]],
    int,
    int,
    int | None,
    tuple[float, float] | None,
    float,
    list[float],
    str,
    str,
    int | None,
    bool,
]: ...
def fill(
    rng: Rng | None,
    request: Request,
    out: View,
    queue: _Queue,
    checked: bool | None,
    seed: View | None,
    offset: View | None,
    /,
) -> None: ...
def exact_quantiles(request: Request, count: int, /) -> list[float]: ...
def moments(place: Client | _Queue, request: Request, /) -> tuple[Any, ...]: ...
def histogram(
    place: Client | _Queue, request: Request, edges: list[float], bins: int, /
) -> tuple[Any, ...]: ...
def quantiles(
    place: Client | _Queue,
    request: Request,
    probabilities: list[float],
    progress: Any,
    /,
) -> tuple[Any, ...]: ...
def format_position(seed: int, stream: int, offset: int, /) -> str: ...
def parse_position(text: str, /) -> tuple[int, int, int]: ...
def host_view(array: NDArray[Any], dtype: int, /) -> View: ...
def dlpack_view(capsule: Any, /) -> View: ...
def describe(name: str, /) -> tuple[str, list[str]]: ...
def prepare(queue: _Queue, distributions: list[str], /) -> None: ...
def set_num_threads(threads: int, /) -> None: ...
def xla_handler(cuda: bool, /) -> Any: ...
