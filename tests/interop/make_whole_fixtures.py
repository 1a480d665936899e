"""Writes tests/data/whole: tiny models, adapters and merges, with the answers that tests expect."""

import argparse
import csv
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import gguf
import numpy as np
import peft
import tiny_transformers as tiny
import torch
import transformers
from tiny_transformers import Type

TOKENS = np.random.default_rng(0).integers(3, 48, 70).tolist()
LLAMA = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
    "vocab_size": 64,
}
BLOCK_TYPES = "F16 BF16 Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL IQ4_XS"


def write_table(path: Path, columns: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns.split())
        for row in rows:
            writer.writerow(f"{cell:.7g}" if isinstance(cell, float) else cell for cell in row)


def write_blocks(path: Path) -> None:
    """Random bytes reach every bit of a block. Values are little-endian floats, in hex."""
    rng = np.random.default_rng(0)
    blocks = {}
    for name in BLOCK_TYPES.split():
        elements, size = gguf.GGML_QUANT_SIZES[Type[name]]
        values = np.array([np.nan], dtype=np.float32)
        while not np.isfinite(values).all():
            stored = rng.integers(0, 256, max(2, 70 // elements) * size, dtype=np.uint8)
            with np.errstate(all="ignore"):
                values = gguf.dequantize(stored, Type[name])
        blocks[name.lower()] = {"bytes": stored.tobytes().hex(), "values": values.tobytes().hex()}
    path.write_text(json.dumps(blocks, indent=1) + "\n")


def load(like: transformers.PreTrainedModel, path: Path) -> transformers.PreTrainedModel:
    if path.suffix == ".gguf":
        return tiny.read_gguf(like, path)
    return transformers.AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32)


def merge_answers(folder: Path, base: str, adapter: str, merged: str) -> list[float]:
    like = load(None, folder / "base")
    plain, found = load(like, folder / base), load(like, folder / merged)
    adapted = peft.PeftModel.from_pretrained(
        load(like, folder / base), folder / adapter.removesuffix(".gguf")
    )
    without, exact, got = (tiny.log_probabilities(m, TOKENS) for m in (plain, adapted, found))
    weights = (model.state_dict() for model in (plain, tiny.merged(adapted), found))
    return [
        *tiny.survival(*weights),
        *(tiny.loss(predicted, TOKENS) for predicted in (without, exact, got)),
        tiny.divergence(exact, without),
        tiny.divergence(exact, got),
    ]


def write_merges(folder: Path) -> None:
    base = tiny.random_model(LLAMA, seed=1)
    adapted = tiny.random_adapter(base, 0.015, r=4, lora_alpha=8, target_modules="all-linear")
    dora = tiny.random_adapter(base, 0.05, r=4, target_modules=["q_proj", "up_proj"], use_dora=True)
    tiny.save_model(base, folder / "base")
    tiny.save_adapter(adapted, folder / "adapter")
    tiny.save_adapter(dora, folder / "dora")
    tiny.write_adapter_gguf(adapted, folder / "adapter.gguf")

    def merged_into(model: transformers.PreTrainedModel) -> transformers.PreTrainedModel:
        return peft.PeftModel.from_pretrained(model, folder / "adapter").merge_and_unload()

    once = tiny.merged(adapted)
    tiny.save_model(once, folder / "merged", shard_size="100KB")
    tiny.write_gguf(base, folder / "base.gguf", Type.Q4_0)
    tiny.write_gguf(once, folder / "merged-first.gguf", Type.Q4_0)
    requantised = merged_into(tiny.read_gguf(base, folder / "base.gguf"))
    tiny.write_gguf(requantised, folder / "requantised.gguf", Type.Q4_0)
    tiny.write_gguf(merged_into(once), folder / "twice.gguf", Type.Q5_1)
    tiny.write_gguf(tiny.merged(dora), folder / "dora-merged.gguf", Type.Q5_0)
    tiny.write_gguf(tiny.random_model(LLAMA, seed=2), folder / "other.gguf", Type.Q4_0)
    cases = [
        ("base", "adapter", "merged", "merged"),
        ("base", "adapter.gguf", "merged", "merged"),
        ("base", "adapter", "merged-first.gguf", "merged"),
        ("base.gguf", "adapter.gguf", "merged-first.gguf", "merged"),
        ("base.gguf", "adapter", "merged", "merged"),
        ("base", "dora", "dora-merged.gguf", "merged"),
        ("base", "adapter", "base", "not_merged"),
        ("base", "adapter", "base.gguf", "not_merged"),
        ("merged", "adapter", "base", "not_merged"),
        ("base.gguf", "adapter", "requantised.gguf", "too_weak"),
        ("base", "adapter", "twice.gguf", "too_strong"),
        ("base", "adapter", "other.gguf", "other_base"),
        ("base", "dora", "merged", "other_base"),
    ]
    write_table(
        folder / "expected.tsv",
        "base adapter merged verdict survival noise nll_base nll_adapted nll_merged kl_adapter "
        "kl_merged",
        ([*case, *merge_answers(folder, *case[:3])] for case in cases),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    for name, write in (("merges", write_merges),):
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
        write(folder / name)
    write_blocks(folder / "blocks.json")
    (folder / "token_ids.txt").write_text(" ".join(map(str, TOKENS)) + "\n")


if __name__ == "__main__":
    main()
