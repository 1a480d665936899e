"""The operations of a training step, in the PyTorch calls that transformers and PEFT make.

It runs in the helper, and training.c is the other side.
"""

import contextlib
import importlib.util
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from loraprof_helper import Call, Message, Opening
from torch import Tensor
from torch.nn import functional

HAS_PEFT = importlib.util.find_spec("peft") is not None
if HAS_PEFT:
    import peft

NORM_EPSILON = 1e-5

# It takes dropout's whole time and drops nothing, so that the result can be checked.
IDLE_DROPOUT = 1e-12


class Operands:
    def __init__(self, opening: Opening) -> None:
        self.settings = opening.settings
        self.dtype = torch.bfloat16 if self.settings["is_bf16"] else torch.float32
        self.dropout = IDLE_DROPOUT if self.settings["has_dropout"] else 0.0
        self.shared = {
            name: torch.frombuffer(
                each.memory, dtype=torch.float32, count=each.rows * each.columns, offset=each.offset
            ).view(each.rows, each.columns)
            for name, each in opening.operands.items()
        }

    def constant(self, name: str) -> Tensor:
        return self.shared[name].to(self.dtype, copy=True)

    def leaf(self, name: str) -> Tensor:
        return self.constant(name).requires_grad_()

    def by_head(self, rows: Tensor) -> Tensor:
        return rows.view(1, len(rows), -1, self.settings["head_dim"]).transpose(1, 2)


class Operation(NamedTuple):
    """Its outputs and its leaves' gradients are kept under their names, if loraprof has those."""

    forward: Callable[[int], dict[str, Tensor]]  # takes the copy of W
    output_gradients: list[Tensor]
    leaves: dict[str, Tensor]


def frozen_layer(operands: Operands) -> Operation:
    x = operands.leaf("x")
    copies = [operands.constant("w") for _ in range(operands.settings["copies"])]
    return Operation(
        lambda copy: {"y": functional.linear(x, copies[copy])}, [operands.constant("dy")], {"dx": x}
    )


def adapted(operands: Operands, y: Tensor) -> tuple[Callable[[Tensor], Tensor], Tensor, Tensor]:
    """The layer, whose frozen part gives y at no cost; and its A and B."""
    a, b, scale = operands.shared["a"], operands.shared["b"], operands.settings["scale"]
    if not HAS_PEFT:
        a, b = a.clone().requires_grad_(), b.clone().requires_grad_()
        return lambda x: (y + x.float() @ a.T @ b.T * scale).to(y.dtype), a, b
    base = torch.nn.Linear(a.shape[1], len(b), bias=False, device="meta")
    base.weight = torch.nn.Parameter(y.new_zeros(1).expand(len(b), a.shape[1]), False)
    base.forward = lambda x: y
    model = torch.nn.Sequential(base)
    config = peft.LoraConfig(
        r=len(a), lora_alpha=scale * len(a), target_modules=["0"], lora_dropout=operands.dropout
    )
    peft.get_peft_model(model, config).train()
    down, up = model[0].lora_A["default"].weight, model[0].lora_B["default"].weight
    down.data, up.data = a.clone(), b.clone()
    return model[0], down, up


def adapter(operands: Operands) -> Operation:
    x, y, dy = operands.constant("x"), operands.leaf("y"), operands.constant("dy")
    layer, a, b = adapted(operands, y)
    leaves = {"da": a, "db": b, "frozen_dy": y}
    if "dx" not in operands.shared:
        return Operation(lambda _: {"y": layer(x)}, [dy], leaves)
    # The view stands for the frozen layer, whose dx the adapter's is added to.
    x.requires_grad_()
    return Operation(
        lambda _: {"y": layer(x), "frozen_x": x.view_as(x)},
        [dy, operands.constant("dx")],
        {**leaves, "dx": x},
    )


def attention(operands: Operands) -> Operation:
    q, k, v = (operands.leaf(name) for name in "qkv")
    options = {"is_causal": operands.settings["is_causal"], "dropout_p": operands.dropout}
    if k.shape != q.shape:
        options["enable_gqa"] = True

    def forward(_: int) -> dict[str, Tensor]:
        heads = [operands.by_head(each) for each in (q, k, v)]
        y = functional.scaled_dot_product_attention(*heads, **options)
        return {"y": y.transpose(1, 2).contiguous().view_as(q)}

    return Operation(forward, [operands.constant("dy")], {"dq": q, "dk": k, "dv": v})


def rope(operands: Operands) -> Operation:
    x = operands.leaf("x")
    cos, sin = (half.repeat(1, 2) for half in operands.constant("cos_sin").chunk(2, dim=1))
    half = operands.settings["head_dim"] // 2

    def forward(_: int) -> dict[str, Tensor]:
        heads = operands.by_head(x)
        turned = torch.cat((-heads[..., half:], heads[..., :half]), dim=-1)
        return {"y": (heads * cos + turned * sin).transpose(1, 2)}

    dy = operands.by_head(operands.constant("dy")).transpose(1, 2)
    return Operation(forward, [dy], {"dx": x})


def norm(operands: Operands) -> Operation:
    x, residual, gains = (
        operands.leaf("x"),
        operands.leaf("residual"),
        operands.constant("gains")[0],
    )

    def forward(_: int) -> dict[str, Tensor]:
        total = residual + functional.dropout(x, operands.dropout)
        if operands.settings["norm"] == "layer":
            y = functional.layer_norm(total, gains.shape, gains, eps=NORM_EPSILON)
        else:
            wide = total.float()
            scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + NORM_EPSILON)
            y = gains * (wide * scale).to(x.dtype)
        return {"y": y, "sum": total}

    return Operation(forward, [operands.constant("dy"), operands.constant("dsum")], {"dx": x})


def gelu_in_steps(x: Tensor) -> Tensor:
    bend = torch.tanh((x + x.pow(3.0) * 0.044715) * math.sqrt(2 / math.pi))
    return x * 0.5 * (bend + 1)


def activation(operands: Operands) -> Operation:
    function = {"swiglu": functional.silu, "gelu_new": gelu_in_steps}.get(
        operands.settings["activation"], torch.nn.GELU("tanh")
    )
    x, dy = operands.leaf("x"), operands.constant("dy")
    if "up" not in operands.shared:
        return Operation(lambda _: {"y": function(x)}, [dy], {"dx": x})
    up = operands.leaf("up")
    return Operation(lambda _: {"y": function(x) * up}, [dy], {"dx": x, "dup": up})


def loss(operands: Operands) -> Operation:
    logits, labels = operands.leaf("logits"), operands.shared["labels"].long().flatten()

    def forward(_: int) -> dict[str, Tensor]:
        # The copy stands for the head's output, whose fresh pages a slice of the head lacks.
        losses = functional.cross_entropy(logits.clone().float(), labels, reduction="none")
        return {"losses": losses, "gradients": torch.autograd.grad(losses.sum(), logits)[0]}

    return Operation(forward, [], {})


OPERATIONS = {
    "frozen layer": frozen_layer,
    "adapter": adapter,
    "attention": attention,
    "RoPE": rope,
    "norm": norm,
    "activation": activation,
    "loss": loss,
}


class TrainingRow:
    def __init__(self, operands: Operands) -> None:
        self.shared = operands.shared
        library = f"PEFT {peft.__version__}" if HAS_PEFT else "no PEFT"
        capability = torch.backends.cpu.get_cpu_capability().lower()
        self.facts: Message = {"name": f"torch {torch.__version__} {capability}; {library}"}

    def begin_turn(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def keep(self, result: object, sample: int) -> None:
        assert isinstance(result, dict)
        for name in result.keys() & self.shared.keys():
            self.shared[name].copy_(result[name].detach().reshape(self.shared[name].shape))


class ForwardRow(TrainingRow):
    def __init__(self, operands: Operands, operation: Operation) -> None:
        super().__init__(operands)
        self.operation = operation

    def make_call(self, copy: int, window: int) -> Call:
        return self.operation.forward, (copy,)


class BackwardRow(TrainingRow):
    """Each copy's forward pass is made beforehand."""

    def __init__(self, operands: Operands, operation: Operation) -> None:
        super().__init__(operands)
        self.operation = operation
        self.outputs = []
        for copy in range(operands.settings["copies"]):
            self.outputs.append(list(operation.forward(copy).values()))
            # Of many copies only the graphs are needed, so their values are freed.
            if copy > 0:
                self.outputs[-1][0].data = operation.output_gradients[0]

    def backward(self, copy: int) -> dict[str, Tensor]:
        _, given, leaves = self.operation
        found = torch.autograd.grad(self.outputs[copy], list(leaves.values()), given, True)
        return dict(zip(leaves, found, strict=True))

    def make_call(self, copy: int, window: int) -> Call:
        return self.backward, (copy,)


class AdamWRow(TrainingRow):
    """It has the settings of adamw.c."""

    def __init__(self, operands: Operands) -> None:
        super().__init__(operands)
        self.parameters = [torch.nn.Parameter(row.clone()) for row in self.shared["weights"]]
        for parameter, gradients in zip(self.parameters, self.shared["gradients"], strict=True):
            parameter.grad = gradients.clone()
        self.optimizer = torch.optim.AdamW(self.parameters, lr=0.1, weight_decay=0.1)

    def make_call(self, copy: int, window: int) -> Call:
        for i, parameter in enumerate(self.parameters if window == 1 else []):
            parameter.data.copy_(self.shared["weights"][i])
            self.optimizer.state[parameter] = {
                "step": torch.tensor(9.0),
                "exp_avg": self.shared["first_moments"][i].clone(),
                "exp_avg_sq": self.shared["second_moments"][i].clone(),
            }
        return self.optimizer.step, ()

    def keep(self, result: object, sample: int) -> None:
        for i, parameter in enumerate(self.parameters):
            self.shared["weights"][i] = parameter.data
            self.shared["first_moments"][i] = self.optimizer.state[parameter]["exp_avg"]
            self.shared["second_moments"][i] = self.optimizer.state[parameter]["exp_avg_sq"]


def open_row(opening: Opening) -> TrainingRow:
    operands = Operands(opening)
    torch.set_num_threads(operands.settings["threads"])
    if operands.settings["op"] == "AdamW":
        return AdamWRow(operands)
    kind = BackwardRow if operands.settings["is_backward"] else ForwardRow
    return kind(operands, OPERATIONS[operands.settings["op"]](operands))
