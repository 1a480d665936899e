"""Trains an adapter on a tiny random Llama, and merges it both ways with llama.cpp's tools."""

import argparse
import copy
import shutil
import subprocess
from pathlib import Path

import answers
import peft
import tiny_transformers as tiny
import torch
import transformers
from tiny_transformers import Type

# A K-quant's block takes 256 inputs.
LLAMA = {
    "model_type": "llama",
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
    "vocab_size": 96,
}
TEXT = "An adapter that is merged into quantised weights is mostly rounded away."
TOKENS = [ord(letter) - ord(" ") for letter in TEXT]
STEPS = 20


def train(base: transformers.PreTrainedModel) -> peft.PeftModel:
    config = peft.LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")
    adapted = peft.get_peft_model(copy.deepcopy(base), config)
    optimiser = torch.optim.AdamW(adapted.parameters(), lr=2e-4)
    tokens = torch.tensor([TOKENS])
    for _ in range(STEPS):
        adapted(tokens, labels=tokens).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    return adapted.eval()


def run(folder: Path, command: str) -> None:
    result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{command} failed:\n{result.stdout}{result.stderr}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    shutil.rmtree(folder, ignore_errors=True)
    base = tiny.random_model(LLAMA, seed=0)
    adapted = train(base)
    tiny.save_model(base, folder / "base")
    tiny.save_adapter(adapted, folder / "adapter")
    tiny.write_gguf(base, folder / "base.gguf", Type.F16)
    tiny.write_adapter_gguf(adapted, folder / "adapter.gguf")
    (folder / "token_ids.txt").write_text(" ".join(map(str, TOKENS)))

    run(folder, "llama-export-lora -m base.gguf --lora adapter.gguf -o merged.gguf")
    run(folder, "llama-quantize merged.gguf merged-first.gguf Q4_K_M")
    run(folder, "llama-quantize base.gguf quantised.gguf Q4_K_M")
    run(folder, "llama-export-lora -m quantised.gguf --lora adapter.gguf -o mixed.gguf")
    run(folder, "llama-quantize --allow-requantize mixed.gguf requantised.gguf Q4_K_M")
    cases = [
        ("base", "adapter", "merged.gguf", "merged"),
        ("base", "adapter", "merged-first.gguf", "merged"),
        ("base", "adapter", "quantised.gguf", "not_merged"),
        ("quantised.gguf", "adapter.gguf", "mixed.gguf", "merged"),
        ("quantised.gguf", "adapter.gguf", "requantised.gguf", "too_weak"),
        ("base", "adapter", "requantised.gguf", "too_weak"),
    ]
    answers.write_merges(folder, cases, TOKENS)


if __name__ == "__main__":
    main()
