"""A LoRA kernel for loraprof. It is right, and plain: make it fast.

x, y, case.a, case.b and case.w are NumPy views of float32, which torch.from_numpy() takes without
a copy. x is batch x in, y is batch x out, A is rank x in, B is out x rank and W is out x in.
Write each result in place.
"""

from types import SimpleNamespace as Case

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

# `loraprof tune --plugin` searches these. The first value of each is its default.
KNOBS = {"b_order": ["C", "F"]}


def prepare(case: Case) -> None:
    """Optional and untimed. What it adds to `case` is there in each call."""
    case.b_t = np.array(case.scale * case.b, order=case.knobs["b_order"]).T


def forward(case: Case, x: Matrix, y: Matrix) -> None:
    """y += s (x A^T) B^T"""
    y += (x @ case.a.T) @ case.b_t


def layer(case: Case, x: Matrix, y: Matrix) -> None:
    """y = x W^T + s (x A^T) B^T"""
    np.matmul(x, case.w.T, out=y)
    forward(case, x, y)


def backward(case: Case, x: Matrix, dy: Matrix) -> None:
    """Adds to the gradients of A and B, and with --dx to that of x."""
    narrow = dy @ case.b_t.T
    case.da += np.dot(narrow.T, x)
    case.db += np.dot(dy.T, case.scale * (x @ case.a.T))
    if case.dx is not None:
        case.dx += narrow @ case.a
