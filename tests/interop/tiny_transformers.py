"""Tiny random models and adapters, made and scored by transformers and PEFT, and saved as GGUF."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import peft
import torch
import transformers
from make_tiny_model import save

Weights = Mapping[str, torch.Tensor]
Settings = Mapping[str, Any]
Type = gguf.GGMLQuantizationType

torch.set_num_threads(1)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def random_model(
    settings: Settings, seed: int, kind: type = transformers.AutoModelForCausalLM
) -> transformers.PreTrainedModel:
    """In f32, with values that bf16 holds exactly.

    transformers' own start has zero biases, unit norms and nearly even attention, so a decoder
    could get any of those wrong and still give the same loss.
    """
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(**copy.deepcopy(dict(settings)))
    model = kind.from_config(config, attn_implementation="eager")
    for name, values in model.named_parameters():
        spread = values.shape[-1] ** -0.5 if values.ndim > 1 else 0.3
        mean = 1 if values.ndim == 1 and name.endswith("weight") else 0
        values.data = (mean + spread * torch.randn_like(values)).bfloat16().float()
    return model.eval()


def random_adapter(model: torch.nn.Module, spread: float, **settings: object) -> peft.PeftModel:
    """On a copy of the model. Noise of this spread moves everything that training would."""
    adapted = peft.get_peft_model(copy.deepcopy(model), peft.LoraConfig(**settings))
    for values in adapted.parameters():
        if values.requires_grad:
            values.data += spread * torch.randn_like(values)
    return adapted.eval()


def merged(adapted: peft.PeftModel) -> transformers.PreTrainedModel:
    return copy.deepcopy(adapted).merge_and_unload()


def save_model(model: transformers.PreTrainedModel, folder: Path, shard_size: str = "1GB") -> None:
    copy.deepcopy(model).bfloat16().save_pretrained(folder, max_shard_size=shard_size)
    (folder / "generation_config.json").unlink(missing_ok=True)


def load_model(folder: Path) -> transformers.PreTrainedModel:
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def save_adapter(adapted: peft.PeftModel, folder: Path) -> None:
    config = adapted.peft_config["default"]
    config.base_model_name_or_path = None
    # A set's order would differ from run to run.
    config.target_modules = sorted(config.target_modules)
    adapted.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink()


def log_probabilities(model: torch.nn.Module, tokens: list[int]) -> torch.Tensor:
    """Of the token after each but the last."""
    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0, :-1].double().log_softmax(-1)


def loss(predicted: torch.Tensor, tokens: list[int]) -> float:
    return torch.nn.functional.nll_loss(predicted, torch.tensor(tokens[1:])).item()


def divergence(reference: torch.Tensor, predicted: torch.Tensor) -> float:
    return (reference.exp() * (reference - predicted)).sum(-1).mean().item()


def gguf_architecture(config: transformers.PretrainedConfig) -> str:
    return "llama" if config.model_type == "mistral" else config.model_type


def gguf_name(config: transformers.PretrainedConfig, name: str) -> str:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, config.num_hidden_layers)
    return names.get_name(name, try_suffixes=(".weight", ".bias"))


def gguf_rows(config: transformers.PretrainedConfig, name: str, count: int) -> torch.Tensor:
    """The row that a GGUF has in each place: a Llama's q and k alternate each head's halves."""
    rows = torch.arange(count)
    if gguf_architecture(config) != "llama" or not (".q_proj" in name or ".k_proj" in name):
        return rows
    return rows.reshape(-1, 2, config.head_dim // 2).transpose(1, 2).flatten()


def start_gguf(path: Path, config: transformers.PretrainedConfig) -> gguf.GGUFWriter:
    head_dim = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    writer = gguf.GGUFWriter(path, gguf_architecture(config))
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(head_dim)
    writer.add_value_length(head_dim)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    return writer


def finish_gguf(
    writer: gguf.GGUFWriter, config: transformers.PretrainedConfig, weights: Weights, kind: Type
) -> None:
    """Matrices get this type, and vectors stay in f32."""
    for name, values in weights.items():
        if name == "lm_head.weight" and config.tie_word_embeddings:
            continue
        own_kind = kind if values.ndim > 1 else Type.F32
        stored = gguf.quantize(values[gguf_rows(config, name, len(values))].numpy(), own_kind)
        writer.add_tensor(gguf_name(config, name), stored, raw_dtype=own_kind)
    save(writer)


def write_gguf(model: transformers.PreTrainedModel, path: Path, kind: Type) -> None:
    finish_gguf(start_gguf(path, model.config), model.config, model.state_dict(), kind)


def read_gguf(model: transformers.PreTrainedModel, path: Path) -> transformers.PreTrainedModel:
    """A copy of the model with the file's values, as the gguf package dequantises them."""
    stored = {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}
    loaded = copy.deepcopy(model)
    for name, values in loaded.named_parameters():
        tensor = stored[gguf_name(model.config, name)]
        rows = gguf_rows(model.config, name, len(values))
        values.data[rows] = torch.tensor(gguf.dequantize(tensor.data, tensor.tensor_type))
    return loaded


def write_adapter_gguf(adapted: peft.PeftModel, path: Path) -> None:
    config = adapted.get_base_model().config
    writer = gguf.GGUFWriter(path, gguf_architecture(config))
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, adapted.peft_config["default"].lora_alpha)
    for name, layer in adapted.get_base_model().named_modules():
        if isinstance(layer, peft.tuners.lora.Linear):
            a, b = layer.lora_A.default.weight.data, layer.lora_B.default.weight.data
            own = gguf_name(config, f"{name}.weight")
            writer.add_tensor(f"{own}.lora_a", a.numpy())
            writer.add_tensor(f"{own}.lora_b", b[gguf_rows(config, name, len(b))].numpy())
    save(writer)


def survival(base: Weights, exact: Weights, found: Weights) -> tuple[float, float]:
    """And the noise, of the matrices that `exact` changes in `base`."""
    names = [name for name in base if base[name].ndim > 1 and not base[name].equal(exact[name])]
    update, change = (
        torch.cat([(weights[name].double() - base[name]).flatten() for name in names])
        for weights in (exact, found)
    )
    share = (change @ update / (update @ update)).item()
    return share, ((change - share * update).norm() / update.norm()).item()
