from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

_Named = Mapping[str, Any]
_Queue = tuple[int, int, int]
_Start = tuple[int, int, int]

version: str

class ServiceError(RuntimeError): ...
class DataLossError(ServiceError): ...

class View:
    device: tuple[int, int]
    trusted: bool

class Request:
    count: int
    row: tuple[int, ...]
    dtype: np.dtype[Any]
    def select(self, component: int, /) -> None: ...
    def place(self, seed: int, stream: int, offset: int, /) -> None: ...

class Model:
    text: str
    results: list[str]
    def with_data(self, data: _Named, /) -> Model: ...
    def data(self) -> dict[str, Any]: ...

class Start:
    def __init__(self, seed: int, stream: int) -> None: ...
    @property
    def seed(self) -> int: ...
    @property
    def stream(self) -> int: ...

class Rng:
    seeded: bool
    def __init__(self, seed: int | None, stream: int, offset: int, /) -> None: ...
    def position(self) -> _Start: ...
    def take(self, count: int, use: Callable[[int, int, int], Any], /) -> Any: ...
    def spawn(self, count: int, /) -> list[Rng]: ...

class Bits:
    def __init__(self, rng: Rng, /) -> None: ...
    def serve(self, capsule: Any, /) -> None: ...

class Client:
    def devices(self) -> list[tuple[str, str, str, bool, str, str, float]]: ...

class Link:
    last_seed: int | None
    def __init__(
        self, opener: Callable[[], Client], warn: Callable[[str], object], /
    ) -> None: ...
    def connected(self) -> Client: ...
    def close(self) -> None: ...
    def warn_of_fallback(self) -> None: ...
    def stay_here(self, names_devices: bool, /) -> None: ...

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
    max_nodes: int | None,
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
def native(
    declared: Callable[..., Any],
    name: str,
    positional: tuple[str, ...],
    defaults: dict[str, Any],
    detour: Callable[..., Any] | None,
    /,
) -> Any: ...
def draw(
    rng: Rng | None,
    link: Link | None,
    name: str | Model,
    parameters: _Named,
    options: _Named,
    /,
) -> Any: ...
def launch(
    name: str,
    parameters: dict[str, float | View],
    out: View,
    queue: _Queue,
    seed: int | View | None,
    log: bool,
    floor: float | None,
    checked: bool,
    same: int,
    /,
) -> None: ...
def try_on_cpu(
    name: str,
    tensors: _Named,
    size: tuple[int, ...] | None,
    seed: int | None,
    log: bool,
    floored: bool,
    same: int,
    /,
) -> Any: ...
def pull_gamma(
    vector: Any,
    a: Any,
    rate: Any,
    of_a: bool,
    of_rate: bool,
    seed: int,
    log: bool,
    clamp: bool,
    /,
) -> tuple[Any, ...] | None: ...
def pull_dirichlet(
    vector: Any, alpha: Any, seed: int, log: bool, clamp: bool, /
) -> tuple[Any, ...] | None: ...
def summary_request(
    distribution: str | Model, parameters: _Named, options: _Named, of_a_client: bool, /
) -> Request: ...
def batches_request(
    distribution: str | Model, parameters: _Named, options: _Named, /
) -> Request: ...
def whole(name: str, value: Any, /) -> int: ...
def refuse_keyword(name: str, /) -> NoReturn: ...
def exact_quantiles(request: Request, count: int, /) -> list[float]: ...
def model(text: str, data: _Named, /) -> Model: ...
def moments(
    place: Client | _Queue, request: Request, progress: Any, /
) -> tuple[Any, ...]: ...
def histogram(
    place: Client | _Queue,
    request: Request,
    progress: Any,
    edges: list[float],
    bins: int,
    /,
) -> tuple[Any, ...]: ...
def quantiles(
    place: Client | _Queue,
    request: Request,
    progress: Any,
    probabilities: list[float],
    /,
) -> tuple[Any, ...]: ...
def answer(
    request: Request, queue: _Queue, kind: int, question: bytes, /
) -> tuple[bytes, set[str]]: ...
def restore(rng: Rng, saved: Rng, /) -> None: ...
def format_position(seed: int, stream: int, offset: int, /) -> str: ...
def parse_position(text: str, /) -> tuple[int, int, int]: ...
def dlpack_view(capsule: Any, /) -> View: ...
def describe(name: str, /) -> tuple[str, list[str]]: ...
def prepare(queue: _Queue, distributions: list[str], /) -> None: ...
def set_num_threads(threads: int, /) -> None: ...
def xla_handler(cuda: bool, /) -> Any: ...
