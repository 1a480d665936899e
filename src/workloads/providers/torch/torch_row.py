"""PEFT's LoRA layer as a row. It runs in the helper, and tensors.c is the other side."""

import contextlib
import importlib.util
from typing import Any

import torch
from loraprof_helper import Call, Matrices, Message, Opening
from torch import Tensor
from torch.nn import Linear, Module

HAS_PEFT = importlib.util.find_spec("peft") is not None
if HAS_PEFT:
    import peft

Tensors = dict[str, list[Tensor]]  # each operand's copies


def views(matrices: Matrices) -> list[Tensor]:
    dtype = torch.bfloat16 if matrices.is_bf16 else torch.float32
    count = matrices.rows * matrices.columns
    return [
        torch.frombuffer(
            matrices.memory, dtype=dtype, count=count, offset=matrices.offset + i * matrices.stride
        ).view(matrices.rows, matrices.columns)
        for i in range(matrices.copies)
    ]


def frozen_linear(weight: Tensor) -> Linear:
    layer = Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    layer.weight = torch.nn.Parameter(weight, requires_grad=False)
    return layer


def row_norms(w: Tensor, a: Tensor, b: Tensor, scale: float) -> Tensor:
    return torch.linalg.vector_norm(w.float() + scale * (b @ a), dim=1)


class PlainLayer(Module):  # type: ignore[misc]
    """LoRA as people write it without PEFT."""

    def __init__(
        self, base: Linear, a: Tensor, b: Tensor, scale: float, magnitudes: Tensor | None
    ) -> None:
        super().__init__()
        self.base, self.down, self.up = base, frozen_linear(a), frozen_linear(b)
        self.scale, self.magnitudes = scale, magnitudes

    def forward(self, x: Tensor) -> Tensor:
        y = self.base(x) + self.up(self.down(x.float())) * self.scale
        if self.magnitudes is not None:
            norms = row_norms(self.base.weight, self.down.weight, self.up.weight, self.scale)
            y = y * (self.magnitudes / norms)
        return y.to(x.dtype)

    def merge(self) -> None:
        w = self.base.weight.data
        w += (self.up.weight @ self.down.weight) * self.scale
        if self.magnitudes is not None:
            w *= (self.magnitudes / torch.linalg.vector_norm(w.float(), dim=1))[:, None]


class Adapted:
    """A layer with its adapter: PEFT's where that is installed."""

    def __init__(self, tensors: Tensors, scale: float, is_merge: bool) -> None:
        a, b = tensors["a"][0], tensors["b"][0]
        if "w" in tensors:
            self.base = frozen_linear(tensors["w"][0])
        else:
            y = tensors["y"][0]
            self.base = frozen_linear(y.new_zeros(1).expand(b.shape[0], a.shape[1]))
            self.base.forward = lambda x: y
        magnitudes = None
        if "gains" in tensors:
            norms = 1 if is_merge else row_norms(tensors["w"][0], a, b, scale)
            magnitudes = tensors["gains"][0][0] * norms
        if HAS_PEFT:
            self.wrap_with_peft(a.shape[0], scale, magnitudes)
        else:
            self.layer: Any = PlainLayer(self.base, a, b, scale, magnitudes)
            self.down, self.up = self.layer.down, self.layer.up

    def wrap_with_peft(self, rank: int, scale: float, magnitudes: Tensor | None) -> None:
        config = peft.LoraConfig(
            r=rank, lora_alpha=scale * rank, target_modules=["0"], use_dora=magnitudes is not None
        )
        model = torch.nn.Sequential(self.base)
        peft.get_peft_model(model, config).eval()
        self.layer = model[0]
        self.down, self.up = self.layer.lora_A["default"], self.layer.lora_B["default"]
        if magnitudes is not None:
            self.layer.lora_magnitude_vector["default"].weight.data = magnitudes


def describe() -> Message:
    library = f"PEFT {peft.__version__}" if HAS_PEFT else "no PEFT"
    capability = torch.backends.cpu.get_cpu_capability().lower()
    return {"name": f"torch {torch.__version__} {capability}; {library}"}


class InferenceRow:
    """Points the layer's weights at the next copy, untimed, before each call."""

    def __init__(self, tensors: Tensors, layer: Module, modules: dict[str, Linear]) -> None:
        self.tensors = tensors
        self.layer = layer
        self.weights = [(modules[key].weight, tensors[key]) for key in modules if key in tensors]
        self.copy = -1
        self.facts = describe()

    def begin_turn(self) -> contextlib.AbstractContextManager[Any]:
        context: contextlib.AbstractContextManager[Any] = torch.inference_mode()
        return context

    def choose_copy(self, copy: int) -> None:
        for weight, copies in self.weights if copy != self.copy else []:
            weight.data = copies[copy]
        self.copy = copy

    def make_call(self, copy: int, window: int) -> Call:
        self.choose_copy(copy)
        return self.layer, (self.tensors["x"][0],)

    def keep(self, result: object, sample: int) -> None:
        self.tensors["y"][0].copy_(result)


class MergeRow(InferenceRow):
    def make_call(self, copy: int, window: int) -> Call:
        # PEFT merges an adapter only once, and with DoRA it makes a new W.
        self.copy = -1
        self.choose_copy(copy)
        self.layer.merged_adapters = []
        return self.layer.merge, ()

    def keep(self, result: object, sample: int) -> None:
        weight, copies = self.weights[0]
        copies[self.copy].copy_(weight.data)


class BackwardRow:
    """Each copy's forward pass is made beforehand, so that it does not warm the cache."""

    def __init__(self, tensors: Tensors, adapted: Adapted) -> None:
        x, self.dy = tensors["x"][0], tensors["y"][0]
        if "dx" in tensors:
            x.requires_grad_().grad = tensors["dx"][0]
        self.outputs = []
        for copy in range(len(tensors["a"])):
            for module, name in (adapted.down, "a"), (adapted.up, "b"):
                module.weight = torch.nn.Parameter(tensors[name][copy])
                module.weight.grad = tensors[f"d{name}"][copy]
            with torch.enable_grad():
                output = adapted.layer(x)
            # Only its graph is needed, so its values are freed.
            output.data = self.dy
            self.outputs.append(output)
        self.facts = describe()

    def begin_turn(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def make_call(self, copy: int, window: int) -> Call:
        retain_graph = True
        return self.outputs[copy].backward, (self.dy, retain_graph)

    def keep(self, result: object, sample: int) -> None:
        """The gradients are already in place."""


def open_row(opening: Opening) -> InferenceRow | BackwardRow:
    settings = opening.settings
    torch.set_num_threads(settings["threads"])
    tensors = {name: views(matrices) for name, matrices in opening.operands.items()}
    if settings["op"] == "base":
        base = frozen_linear(tensors["w"][0])
        return InferenceRow(tensors, base, {"w": base})
    adapted = Adapted(tensors, settings["scale"], settings["op"] == "merge")
    if settings["op"] == "backward":
        return BackwardRow(tensors, adapted)
    modules = {"w": adapted.base, "a": adapted.down, "b": adapted.up}
    kind = MergeRow if settings["op"] == "merge" else InferenceRow
    return kind(tensors, adapted.layer, modules)
