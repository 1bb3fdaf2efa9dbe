import numpy as np
from numpy.typing import NDArray

_Arrays = dict[str, NDArray[np.float64]]
_Figure = float | None

version: str

class ServiceError(RuntimeError): ...
class DataLossError(ServiceError): ...

class Request:
    def __init__(
        self,
        distribution: str,
        scalars: list[tuple[str, float]],
        count: int,
        seed: int | None,
        stream: int,
        offset: int,
        dtype: int,
        log: bool,
        devices: list[str],
        /,
    ) -> None: ...

class Client:
    def fill(
        self,
        request: Request,
        out: NDArray[np.uint8],
        arrays: _Arrays,
        /,
    ) -> int: ...
    def moments(
        self, request: Request, /
    ) -> tuple[
        int,
        int,
        _Figure,
        _Figure,
        _Figure,
        _Figure,
        _Figure,
        _Figure,
        int,
        int,
        set[str],
    ]: ...
    def histogram(
        self, request: Request, edges: list[float], /
    ) -> tuple[int, float, list[int], list[float], set[str]]: ...
    def fell_back_from(self) -> str: ...
    def devices(self) -> list[tuple[str, str, str, bool, str, str, float]]: ...

class Reader:
    def __init__(
        self,
        client: Client,
        request: Request,
        batch: int,
        cuda_uuid: str | None,
        arrays: _Arrays,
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
    shape: float,
    scale: float | None,
    rate: float | None,
    dtype: int,
    /,
) -> tuple[
    str,
    list[tuple[str, str]],
    list[tuple[str, bool, float, str]],
    int,
    int | None,
    tuple[float, float] | None,
    float,
    list[float],
    str,
]: ...
def quantiles(shape: float, scale: float, log: bool, count: int, /) -> list[float]: ...
def draw_seed() -> int: ...
def default_edges(request: Request, bins: int, /) -> list[float]: ...
def format_position(seed: int, stream: int, offset: int, /) -> str: ...
def parse_position(text: str, /) -> tuple[int, int, int]: ...
