"""Trains a LoRA with PEFT on a model of random weights, and prints one figure of a step.

It takes the options of `loraprof model --train`. The memory is the peak resident size above the
interpreter's own, with freed memory returned to the system.
"""

import argparse
import ctypes
import statistics
import time
from pathlib import Path

import peft
import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

M_MMAP_THRESHOLD = -3


def status_bytes(key):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(key))


def quantise(model):
    import bitsandbytes

    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if isinstance(layer, torch.nn.Linear) and name != "lm_head":
                new = bitsandbytes.nn.Linear4bit(
                    layer.in_features, layer.out_features, False, torch.bfloat16, False, "nf4"
                )
                new.weight.data = layer.weight.data
                setattr(parent, name, new.to("cpu"))
    model.is_loaded_in_4bit = True


def make_step(config, options, tokens):
    is_encoder = "bert" in config.model_type
    kind = transformers.AutoModelForMaskedLM if is_encoder else transformers.AutoModelForCausalLM
    dtype = torch.float32 if options.dtype == "f32" else torch.bfloat16
    model = kind.from_config(config, dtype=dtype)
    if options.dtype == "nf4":
        quantise(model)
    if options.checkpointing:
        model.gradient_checkpointing_enable()
        model.enable_input_require_grads()
    if options.adapter:
        lora = peft.LoraConfig.from_pretrained(options.adapter)
    else:
        targets = options.targets if options.targets == "all-linear" else options.targets.split(",")
        lora = peft.LoraConfig(r=options.rank, target_modules=targets)
    model = peft.get_peft_model(model, lora).train()
    optimizer = torch.optim.AdamW(p for p in model.parameters() if p.requires_grad)
    ids = torch.randint(config.vocab_size, (options.batch, tokens))

    def step():
        start = time.perf_counter_ns()
        model(input_ids=ids, labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return time.perf_counter_ns() - start

    return step


def peak_bytes(config, options):
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 16384)
    # A first step on a tiny model loads the code that the real one needs.
    tiny = transformers.LlamaConfig(
        vocab_size=64,
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=1,
    )
    plain = {"adapter": None, "targets": "all-linear", "batch": 1}
    make_step(tiny, argparse.Namespace(**{**vars(options), **plain}), 64)()
    own = status_bytes("VmRSS")
    step = make_step(config, options, options.tokens)
    libc.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    step()
    step()
    return status_bytes("VmHWM") - own


def linear_flops(config, options):
    """Of the matmuls in linear layers, as PyTorch counts them."""
    step = make_step(config, options, options.tokens)
    with FlopCounterMode(display=False) as counter:
        step()
    counts = counter.get_flop_counts()["Global"]
    return counts[torch.ops.aten.mm] + counts.get(torch.ops.aten.addmm, 0)


def step_ns(config, options):
    step = make_step(config, options, options.tokens)
    return statistics.median([step() for _ in range(5)][2:])


def main():
    figures = {each.__name__: each for each in (peak_bytes, linear_flops, step_ns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=figures)
    parser.add_argument("--model", required=True, help="a folder with a config.json")
    parser.add_argument("--adapter", help="a folder with an adapter_config.json")
    parser.add_argument("--targets", default="all-linear")
    parser.add_argument("--dtype", default="f32", choices=["f32", "bf16", "nf4"])
    parser.add_argument("--checkpointing", action="store_true")
    for name, default in ("rank", 16), ("batch", 1), ("tokens", 1024), ("threads", 1):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(options.threads)
    config = transformers.AutoConfig.from_pretrained(options.model)
    print(figures[options.figure](config, options))


if __name__ == "__main__":
    main()
