"""peer.py KERNEL N SECONDS: Kernel Tuner on the space of matmul_tuning, with its best strategy.

It prints the id of its winner, and how many cases it tried.
"""

import sys
from pathlib import Path

import kernel_tuner
import numpy as np
from kernel_tuner.backends.cupy import CupyFunctions

SIDES = [32, 64, 128, 256]
HEAD = """
#if GROUP == 0
#undef GROUP
#endif
#if RESIDENT == 0
#undef RESIDENT
#endif
"""
ENTRY = """
constexpr int BM = block_size_y * DOWN, BN = block_size_x * ACROSS, BK = STEP;
constexpr int TM = DOWN, TN = ACROSS;
using T = Tile<BM, BN, BK, TM, TN>;
"""
SPACE = {
    "block_size_x": [8, 16, 32, 64],
    "block_size_y": [4, 8, 16, 32, 64],
    "DOWN": [4, 8, 16],
    "ACROSS": [4, 8, 16],
    "STEP": [8, 16, 32],
    "GROUP": [0, 8],
    "RESIDENT": [0, 1, 2, 4],
}


def is_possible(p):
    block = p["block_size_x"] * p["block_size_y"]
    sides = [p["block_size_y"] * p["DOWN"], p["block_size_x"] * p["ACROSS"]]
    return (
        all(side in SIDES and side * p["STEP"] % (4 * block) == 0 for side in sides)
        and p["DOWN"] * p["ACROSS"] < 256
        and block * max(p["RESIDENT"], 1) <= 1024
        and sides[0] * sides[1] < 65536
    )


def shared_bytes(p):
    return 8 * p["STEP"] * (p["block_size_y"] * p["DOWN"] + 4 + p["block_size_x"] * p["ACROSS"])


def source_of(path):
    """Kernel Tuner takes a block's sides as its parameters, so a block has two dimensions here."""
    text = Path(path).read_text().replace("threadIdx.x", "(threadIdx.y * blockDim.x + threadIdx.x)")
    line = next(line for line in text.splitlines() if "class T =" in line)
    return HEAD + text.replace(line, ENTRY)


def allow_large_shared():
    """Its CuPy back end does not ask for more than 48 KiB by itself."""
    compile_kernel = CupyFunctions.compile

    def compile_and_allow(self, instance):
        function = compile_kernel(self, instance)
        function.max_dynamic_shared_size_bytes = shared_bytes(instance.params)
        return function

    CupyFunctions.compile = compile_and_allow


def id_of(p, n):
    group = f"/group={p['GROUP']}" if p["GROUP"] else ""
    resident = f"/resident={p['RESIDENT']}" if p["RESIDENT"] else ""
    tile = f"{p['block_size_y'] * p['DOWN']}x{p['block_size_x'] * p['ACROSS']}"
    tail = f"/step={p['STEP']}/thread={p['DOWN']}x{p['ACROSS']}/tile={tile}"
    return f"matmul_tuning/matmul/by=tiled{group}/n={n}{resident}{tail}"


def main(path, n, seconds):
    allow_large_shared()
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, n * n)).astype(np.float32)
    results, _ = kernel_tuner.tune_kernel(
        "matmul_tiled",
        source_of(path),
        (n, n),
        [a, b, c, np.int32(n)],
        SPACE,
        grid_div_x=["block_size_x", "ACROSS"],
        grid_div_y=["block_size_y", "DOWN"],
        restrictions=is_possible,
        smem_args={"size": shared_bytes},
        lang="cupy",
        compiler_options=["-std=c++17", "-default-device"],
        strategy="adaptive_tabu_greywolf",
        strategy_options={"time_limit": seconds, "max_fevals": 10000},
        quiet=True,
    )
    timed = [result for result in results if isinstance(result.get("time"), float)]
    print(id_of(min(timed, key=lambda result: result["time"]), n), len(results))


main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
