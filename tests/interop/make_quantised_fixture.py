"""Writes tests/data/quantised.json: what ggml's and bitsandbytes' quantisers make of some weights.

It needs torch, bitsandbytes, gguf and a libggml-base.so that was built without fused multiply-add,
as llama.cpp's x86-64 builds of that library are.
"""

import argparse
import ctypes
import json
from pathlib import Path

import gguf
import numpy as np
import numpy.typing as npt
import torch
from bitsandbytes import functional

GGML_TYPES = ["f16", "bf16", "q8_0", "q6_k", "q5_k", "q5_0", "q5_1", "q4_k", "q4_0", "q4_1"]
Floats = npt.NDArray[np.float32]


def make_weights() -> Floats:
    """Four rows of 256: normal, with outliers, with degenerate groups, and with tiny scales."""
    random = np.random.default_rng(20)
    rows = random.normal(0, 0.02, (4, 256))
    rows[1] = random.standard_t(2, 256) * 0.02
    rows[2, :32] = 0
    rows[2, 32:64] = 0.03
    rows[2, 64:96] = -0.01
    rows[2, 96:128] = np.abs(rows[2, 96:128]) + 0.05
    rows[2, 128:160] *= 1e-4
    rows[3] *= 1e-3
    return rows.astype(np.float32)


def ggml_blocks(library: ctypes.CDLL, name: str, weights: Floats) -> bytes:
    kind = gguf.GGMLQuantizationType[name.upper()]
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = ctypes.create_string_buffer(weights.size // length * size)
    sizes = [ctypes.c_int64(value) for value in (0, *weights.shape)]
    library.ggml_quantize_chunk(
        int(kind), ctypes.c_void_p(weights.ctypes.data), blocks, *sizes, None
    )
    return blocks.raw


def nf4(weights: Floats) -> dict[str, str]:
    levels, state = functional.quantize_4bit(torch.from_numpy(weights), quant_type="nf4")
    values = functional.dequantize_4bit(levels, state)
    scales = state.absmax.numpy().reshape(-1, 1).view(np.uint8)
    blocks = np.hstack([scales, levels.numpy().reshape(-1, 32)])
    return {"nf4": blocks.tobytes().hex(), "nf4_values": values.numpy().tobytes().hex()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libggml_base", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    library = ctypes.CDLL(str(arguments.libggml_base))
    weights = make_weights()
    fixture = {"f32": weights.tobytes().hex(), **nf4(weights)}
    fixture |= {name: ggml_blocks(library, name, weights).hex() for name in GGML_TYPES}
    arguments.output.write_text(json.dumps(fixture, indent=0) + "\n")


if __name__ == "__main__":
    main()
