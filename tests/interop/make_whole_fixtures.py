"""Writes tests/data/whole: tiny models, adapters and merges, with the answers that tests expect.

It needs torch, gguf, transformers 5.17 and PEFT 0.22, whose all-linear reaches stacked experts.
"""

import argparse
import copy
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import answers
import gguf
import numpy as np
import peft
import tiny_transformers as tiny
import transformers
from make_tiny_model import save
from tiny_transformers import Type
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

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
SMALL = {**LLAMA, "hidden_size": 32, "intermediate_size": 24, "vocab_size": 48}
LLAMA3 = {
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
BLOCK_TYPES = "F16 BF16 Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K IQ4_NL IQ4_XS"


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
    for values in base.parameters():
        values.data[..., ::32] *= 8 if values.ndim > 1 else 1
    tiny.write_gguf(base, folder / "outliers.gguf", Type.Q8_0)
    outliers = merged_into(tiny.read_gguf(base, folder / "outliers.gguf"))
    tiny.write_gguf(outliers, folder / "outliers-merged.gguf", Type.Q4_0)
    cases = [
        ("base", "adapter", "merged", "merged"),
        ("outliers.gguf", "adapter", "outliers-merged.gguf", "merged"),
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
    answers.write_merges(folder, cases, TOKENS)


def rope_changes() -> Iterator[tuple[str, tiny.Settings]]:
    """For a head of 8 pairs. The text is longer than the short contexts."""
    short = {"original_max_position_embeddings": 32}
    yarn = {"factor": 4.0, **short}
    factors = {
        "short_factor": [1 + pair / 8 for pair in range(8)],
        "long_factor": [1.0 + pair for pair in range(8)],
    }
    scalings = [
        ("linear", "linear", {"factor": 3.0}),
        ("dynamic-within", "dynamic", {"factor": 2.0}),
        ("yarn", "yarn", yarn),
        ("yarn-untruncated", "yarn", {**yarn, "truncate": False}),
        ("yarn-null-truncate", "yarn", {**yarn, "truncate": None}),
        ("yarn-mscale", "yarn", {**yarn, "mscale": 1.0, "mscale_all_dim": 0.5}),
        ("yarn-stated", "yarn", {**yarn, "attention_factor": 1.3, "beta_fast": 4, "beta_slow": 2}),
        ("llama3", "llama3", LLAMA3),
        ("longrope-long", "longrope", {**factors, **short}),
        ("longrope-short", "longrope", {**factors, "original_max_position_embeddings": 70}),
        ("proportional", "proportional", {"factor": 2.0, "partial_rotary_factor": 0.25}),
    ]
    for name, kind, numbers in scalings:
        yield name, {"rope_parameters": {"rope_type": kind, "rope_theta": 500.0, **numbers}}

    older = {"rope_parameters": None, "rope_theta": 700.0}
    linear, dynamic = ({"type": kind, "factor": 2.0} for kind in ("linear", "dynamic"))
    newer = {"rope_parameters": {"rope_type": "linear", "factor": 3.0, "rope_theta": 500.0}}
    yield "older-yarn", {**older, "rope_scaling": {"type": "yarn", **yarn}}
    yield "dynamic-past", {**older, "rope_scaling": dynamic, "max_position_embeddings": 32}
    yield "both-spellings", {**newer, "rope_scaling": linear}
    yield "empty-scaling", {**newer, "rope_scaling": {}}
    proportional = {"rope_scaling": {"type": "proportional"}, "partial_rotary_factor": 0.25}
    yield "outer-share", {**older, **proportional}
    unstated = {"rope_scaling": {"type": "yarn", "factor": 4.0}, "max_position_embeddings": None}
    yield "unstated-context", {**older, **unstated}


def write_decoder_models(folder: Path) -> None:
    families = {
        "llama": {"attention_bias": True, "mlp_bias": True, "rms_norm_eps": 0.01},
        "qwen2": {"tie_word_embeddings": True},
        "qwen3": {"head_dim": 16, "num_key_value_heads": 1},
    }
    models = {}
    for name, settings in families.items():
        models[name] = tiny.random_model({**SMALL, "model_type": name, **settings}, seed=3)
        tiny.save_model(models[name], folder / name)
    usual = {"r": 2, "lora_alpha": 4, "target_modules": ["q_proj", "k_proj"]}
    ends = {"target_modules": ["v_proj", "embed_tokens", "lm_head"]}
    patterns = {"rank_pattern": {"1.self_attn.q_proj": 5}, "alpha_pattern": {"k_proj": 1}}
    adapters = {
        "plain": ("llama", {}),
        "patterns": ("llama", {**patterns, "use_rslora": True}),
        "biases": ("llama", {"lora_bias": True, "bias": "all"}),
        "saved": ("llama", {"modules_to_save": ["embed_tokens", "lm_head", "norm"]}),
        "ends": ("qwen2", ends),
        "dora": ("qwen3", {"use_dora": True}),
    }
    for name, (base, settings) in adapters.items():
        adapted = tiny.random_adapter(models[base], 0.1, **{**usual, **settings})
        tiny.save_adapter(adapted, folder / name)
        if name == "ends":
            tiny.save_model(tiny.merged(adapted), folder / "ends-merged")

    config = copy.deepcopy(models["llama"].config)
    plain, _ = LlamaRotaryEmbedding.compute_default_rope_parameters(config)
    config.rope_parameters.update(rope_type="llama3", **LLAMA3)
    writer = tiny.start_gguf(folder / "llama.gguf", config)
    writer.add_tensor("rope_freqs.weight", (plain / LlamaRotaryEmbedding(config).inv_freq).numpy())
    tiny.finish_gguf(writer, config, models["llama"].state_dict(), Type.BF16)

    config = models["qwen3"].config
    writer = tiny.start_gguf(folder / "qwen3.gguf", config)
    writer.add_rope_scaling_type(gguf.RopeScalingType.YARN)
    writer.add_rope_scaling_factor(4)
    writer.add_rope_scaling_orig_ctx_len(32)
    tiny.finish_gguf(writer, config, models["qwen3"].state_dict(), Type.BF16)


def decoder_answers(folder: Path, model: str, adapter: str, changes: tiny.Settings) -> list[float]:
    """None removes a key from the config. A GGUF stands for its folder with these changes."""
    source = folder / model.removesuffix(".gguf")
    config = {**json.loads((source / "config.json").read_text()), **changes}
    config = {key: value for key, value in config.items() if value is not None}
    with tempfile.TemporaryDirectory() as scratch:
        changed = Path(shutil.copytree(source, Path(scratch, "model")))
        (changed / "config.json").write_text(json.dumps(config))
        without = tiny.log_probabilities(tiny.load_model(changed), TOKENS)
        adapted = peft.PeftModel.from_pretrained(tiny.load_model(changed), folder / adapter)
        exact = tiny.log_probabilities(adapted, TOKENS)
    return [tiny.loss(without, TOKENS), tiny.loss(exact, TOKENS), tiny.divergence(exact, without)]


def write_decoders(folder: Path) -> None:
    write_decoder_models(folder)
    large = ("../merges/base", "../merges/adapter")
    mistral = {"model_type": "mistral", "architectures": ["MistralForCausalLM"]}
    window = {"use_sliding_window": True, "sliding_window": 9, "layer_types": None}
    kinds = {"layer_types": ["sliding_attention", "full_attention"]}
    yarn = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32}
    cases = [
        *((name, *large, changes) for name, changes in rope_changes()),
        ("mistral", *large, mistral),
        ("mistral-window", *large, {**mistral, "sliding_window": 9}),
        ("llama-has-no-window", *large, {"sliding_window": 9}),
        *((name, "llama", name, {}) for name in ("plain", "patterns", "biases", "saved")),
        ("tied-ends", "qwen2", "ends", {}),
        ("later-windows", "qwen2", "plain", {**window, "max_window_layers": 1}),
        ("unused-window", "qwen2", "plain", {"sliding_window": 9, "max_window_layers": 0}),
        ("dora", "qwen3", "dora", {}),
        ("listed-windows", "qwen3", "dora", {**window, **kinds}),
        ("gguf-llama3", "llama.gguf", "biases", {"rope_scaling": {"type": "llama3", **LLAMA3}}),
        ("gguf-yarn", "qwen3.gguf", "dora", {"rope_scaling": yarn}),
    ]
    answers.write_table(
        folder / "expected.tsv",
        "case model adapter nll_base nll_adapted kl_adapter changes",
        ([*case[:3], *decoder_answers(folder, *case[1:]), json.dumps(case[3])] for case in cases),
    )


def write_layout_gguf(model: transformers.PreTrainedModel, path: Path) -> None:
    """The matrices of the blocks for text, under llama.cpp's names and in its order."""
    config = model.config.get_text_config()
    name = {"gpt_neox": "gptneox"}.get(config.model_type, config.model_type)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[name.upper()], config.num_hidden_layers)
    writer = gguf.GGUFWriter(path, name)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_feed_forward_length(getattr(config, "intermediate_size", 12))
    writer.add_tensor("token_embd.weight", model.get_input_embeddings().weight.data.numpy())
    for key, values in model.state_dict().items():
        own = names.get_name(key.replace("language_model.", ""), try_suffixes=(".weight",))
        if not own or "blk." not in own or values.ndim != 2:
            continue
        if "query_key_value" in key:
            by_head = values.reshape(config.num_attention_heads, 3, -1)
            values = by_head.transpose(0, 1).reshape(values.shape)
        writer.add_tensor(own, values[tiny.gguf_rows(config, key, len(values))].numpy())
    save(writer)


def write_layouts(folder: Path) -> None:
    """Models whose weights are stored otherwise than their adapters say. Each merge is exact."""
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {**sizes, "vocab_size": 16, "intermediate_size": 12}
    tower = {**sizes, "intermediate_size": 12, "image_size": 4, "patch_size": 2}
    llava = {
        "text_config": {**text, "model_type": "llama"},
        "vision_config": {**tower, "model_type": "clip_vision_model"},
    }
    t5 = {"d_model": 8, "d_ff": 12, "d_kv": 4, "num_layers": 1, "num_heads": 2, "vocab_size": 16}
    causal = transformers.AutoModelForCausalLM
    layouts = {
        "gpt2": ({**sizes, "vocab_size": 16, "n_positions": 4}, causal),
        "mixtral": ({**text, "num_key_value_heads": 2, "num_local_experts": 3}, causal),
        "vit": (tower, transformers.AutoModelForImageClassification),
        "gpt_neox": (text, causal),
        "t5": (t5, transformers.AutoModelForSeq2SeqLM),
        "llava": (llava, transformers.AutoModelForImageTextToText),
    }
    for name, (settings, kind) in layouts.items():
        model = tiny.random_model({**settings, "model_type": name}, 4, kind)
        adapted = tiny.random_adapter(model, 0.1, r=2, target_modules="all-linear")
        tiny.save_model(model, folder / name / "base")
        tiny.save_adapter(adapted, folder / name / "adapter")
        if name in ("gpt_neox", "t5", "llava"):
            write_layout_gguf(tiny.merged(adapted), folder / name / "merged.gguf")
        else:
            tiny.merged(adapted).save_pretrained(folder / name / "merged")
            (folder / name / "merged" / "generation_config.json").unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    parts = {"merges": write_merges, "decoders": write_decoders, "layouts": write_layouts}
    for name, write in parts.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
        write(folder / name)
    write_blocks(folder / "blocks.json")
    (folder / "token_ids.txt").write_text(" ".join(map(str, TOKENS)) + "\n")


if __name__ == "__main__":
    main()
