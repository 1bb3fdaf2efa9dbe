"""Counts the kernels in build/modules, and holds them to limits. See counts.sh."""

import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from listings import Listing, Loop, for_amd, for_max_1550, for_sm_90
from sampler import constants, squeeze
from ziggurat import propose

KERNELS = {
    "fill": "gammad_fill",
    "each_fill": "gammad_each_fill",
    "moments": "gammad_reduce",
    "histogram": "gammad_histogram",
    "loaded_fill": "gammad_loaded_fill",
    "strided_fill": "gammad_strided_fill",
}


@dataclass
class Target:
    name: str
    build: Callable[[str, str, Path], Listing]
    # Patterns for instructions. On sm_90, each first step has just one `conversion`.
    conversion: str
    barrier: str
    f64_store: str
    f32_store: str
    # The most instructions a sample, by row.
    limits: dict[str, float]


SM_90 = Target(
    "sm_90",
    for_sm_90,
    conversion=r"I2F\.F64\.U32",
    barrier=r"\bBAR\b",
    f64_store=r"STG\.E\.64",
    f32_store=r"STG\.E ",
    # The counts of the kernels that docs/performance.md has an H100's rates for.
    limits={
        "f64 fill": 378 / 8,
        "f32 fill": 386 / 8,
        "f64 fill from shape 257": 386 / 8,
        "f64 fill below shape 1": 1307 / 8,
        "per-element fill": 650 / 2,
        "moments": 380 / 8,
        "moments below shape 1": 1247 / 8,
        "histogram": 699 / 8,
        # No GPU has timed these, so they are about 3% above their first counts.
        "in-stream f64 fill": 402 / 8,
        "in-stream f32 fill": 409 / 8,
        "in-stream f64 fill from shape 257": 409 / 8,
        "in-stream f64 fill below shape 1": 343 / 2,
        "in-stream per-element fill": 1724 / 2,
    },
)
MAX_1550 = Target(
    "Max 1550",
    for_max_1550,
    conversion=r"\bmov .*:df .*:ud",
    barrier=r"sync\.bar",
    f64_store=r"store\.ugm\.d64",
    f32_store=r"store\.ugm\.d32",
    limits={
        "f64 fill": 79.5,
        "in-stream f64 fill": 656 / 8,
        "in-stream f32 fill": 670 / 8,
        "in-stream f64 fill from shape 257": 665 / 8,
        "in-stream f64 fill below shape 1": 404 / 2,
        "in-stream per-element fill": 1842 / 2,
    },
)
AMD = [
    Target(
        architecture,
        partial(for_amd, architecture),
        conversion=r"v_cvt_f64_u32",
        barrier=r"s_barrier",
        f64_store=r"global_store_dwordx2",
        f32_store=r"global_store_dword ",
        limits={
            "f64 fill": 56,
            "f64 fill from shape 257": 56,
            # These are about 3% above their first counts.
            "f32 fill": 458 / 8,
            "f64 fill below shape 1": 801 / 4,
            "per-element fill": 575 / 2,
            "in-stream f64 fill": 486 / 8,
            "in-stream f32 fill": 494 / 8,
            "in-stream f64 fill from shape 257": 497 / 8,
            "in-stream f64 fill below shape 1": 375 / 2,
        },
    )
    for architecture in ("gfx90a", "gfx942")
]
# The lanes of a group on the Max 1550.
GROUPS = dict.fromkeys(KERNELS, 16) | {"moments": 256, "histogram": 256}


def sampling_loops(target: Target, listing: Listing) -> list[Loop]:
    """The innermost loops that take first steps."""
    loops = [loop for loop in listing.loops() if loop.count(target.conversion) >= 2]
    return [
        loop
        for loop in loops
        if not any(
            loop.start <= other.start < loop.start + len(loop.body)
            and len(other.body) < len(loop.body)
            for other in loops
        )
    ]


def main_loops(target: Target, listings: dict[str, Listing]) -> dict[str, float]:
    """The instructions a sample of the copies of the main loop, by row."""

    def costs(module: str, least: int, store: str = "", other: str = "") -> list[float]:
        return sorted(
            (loop.shortest_turn() if module == "histogram" else len(loop.body)) / count
            for loop in sampling_loops(target, listings[module])
            if (count := loop.count(store or target.conversion)) >= least
            and not (other and loop.count(other))
        )

    # The loop for ragged units and logs takes two samples, and has every store.
    f64 = target.f64_store, target.f32_store
    medium, large, small = costs("fill", 4, *f64)
    rows = {
        "f64 fill": medium,
        "f32 fill": costs("fill", 4, *reversed(f64))[0],
        "f64 fill from shape 257": large,
        "f64 fill below shape 1": small,
        "per-element fill": costs("each_fill", 2, *f64)[0],
    }
    medium, large, small = costs("loaded_fill", 2, *f64)
    rows |= {
        "in-stream f64 fill": medium,
        "in-stream f32 fill": costs("loaded_fill", 4, *reversed(f64))[0],
        "in-stream f64 fill from shape 257": large,
        "in-stream f64 fill below shape 1": small,
    }
    # One loop serves every dtype and layout, so a turn runs only part of it. For AMD,
    # the compiler lays it out in pieces.
    if target not in AMD:
        rows["in-stream per-element fill"] = costs("strided_fill", 2)[0]
    if target is SM_90:
        # On the others, a lane has too few samples of a block for a loop.
        rows["moments"], _, rows["moments below shape 1"] = costs("moments", 4)
        rows["histogram"] = costs("histogram", 8)[0]
    return rows


def occupancy(lanes: int, local_bytes: int) -> float:
    """An Xe core has 1,024 lanes, and gives out 128 KiB of local memory in steps."""
    step = next(s for s in (1, 2, 4, 8, 16, 24, 32, 48, 64) if local_bytes <= s << 10)
    return min(1, 128 // step * lanes / 1024)


def waves_on_a_compute_unit(listing: Listing) -> int:
    """Each of its four SIMDs has 512 registers a lane, and they share 64 KiB."""
    in_group = listing.threads // 64
    on_a_simd = min(8, 512 // (-(-listing.registers // 8) * 8))
    return in_group * min(4 * on_a_simd // in_group, (64 << 10) // listing.local_bytes)


def barriers_over_units(target: Target, listing: Listing) -> int:
    """Those of the loop over units, which has the retries too."""
    first = sampling_loops(target, listing)[0].start
    return max(
        loop.count(target.barrier)
        for loop in listing.loops()
        if loop.count(target.conversion)
        and loop.start <= first < loop.start + len(loop.body)
    )


def report(target: Target) -> list[str]:
    """Prints the counts, and returns what is past its limit."""
    print(f"{target.name}:")
    listings, faults = {}, []
    for module, kernel in KERNELS.items():
        with tempfile.TemporaryDirectory() as folder:
            listing = listings[module] = target.build(module, kernel, Path(folder))
        line = f"  {module}: {listing.registers} registers, {listing.spills} spills"
        if listing.spills:
            faults.append(f"{module} has a spill")
        if target in AMD:
            waves = waves_on_a_compute_unit(listing)
            line += f", {listing.local_bytes} local bytes, {waves} waves a compute unit"
            if waves < 8 or ("fill" in module and listing.registers > 128):
                faults.append(f"{module} has too many registers or local bytes")
        else:
            barriers = barriers_over_units(target, listing)
            line += f", {barriers} barriers in its loop"
            if barriers and not (target is MAX_1550 and GROUPS[module] > 16):
                faults.append(f"{module} has a barrier")
        if target is MAX_1550:
            share = occupancy(GROUPS[module], listing.local_bytes)
            line += f", {listing.local_bytes} local bytes, {share:.0%} occupancy"
            if share < 1:
                faults.append(f"{module} has too much local memory")
        print(line)
    rows = main_loops(target, listings)
    for row, count in rows.items():
        limit = f" (at most {target.limits[row]:.1f})" if row in target.limits else ""
        print(f"  {row}: {count:.1f} instructions a sample{limit}")
    faults += [
        f"{row} has too many instructions"
        for row, limit in target.limits.items()
        if rows[row] > limit
    ]
    return [f"{target.name}: {fault}" for fault in faults]


def open_share(shape: float, draws: int = 200_000) -> float:
    c, words = constants(shape)[1], random.Random(1)
    done = 0
    for _ in range(draws):
        word = words.getrandbits(64)
        x, normal = propose(word)
        done += normal and squeeze(word, x, x * c)
    return 1 - done / draws


def main() -> None:
    faults = [fault for target in (SM_90, MAX_1550, *AMD) for fault in report(target)]
    for shape in 0.05, 0.5, 0.8, 1.1644, 1.4164, 2.3335, 10.076, 1000:
        print(f"Shape {shape}: {open_share(shape):.1%} of lanes leave the first step")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
