"""Writes what `loraprof check` should find, as transformers, PEFT and gguf compute it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import peft
import tiny_transformers as tiny
import transformers


def write_table(path: Path, columns: str, rows: Iterable[Sequence[object]]) -> None:
    cells = ([f"{cell:.7g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    path.write_text("".join("\t".join(row) + "\n" for row in (columns.split(), *cells)))


def load(folder: Path, name: str) -> transformers.PreTrainedModel:
    """A GGUF has the config of the model `base`."""
    if name.endswith(".gguf"):
        return tiny.read_gguf(tiny.load_model(folder / "base"), folder / name)
    return tiny.load_model(folder / name)


def of_merge(folder: Path, base: str, adapter: str, merged: str, tokens: list[int]) -> list[float]:
    plain, found = load(folder, base), load(folder, merged)
    adapted = peft.PeftModel.from_pretrained(
        load(folder, base), folder / adapter.removesuffix(".gguf")
    )
    without, exact, got = (tiny.log_probabilities(m, tokens) for m in (plain, adapted, found))
    weights = (model.state_dict() for model in (plain, tiny.merged(adapted), found))
    return [
        *tiny.survival(*weights),
        *(tiny.loss(predicted, tokens) for predicted in (without, exact, got)),
        tiny.divergence(exact, without),
        tiny.divergence(exact, got),
    ]


def write_merges(folder: Path, cases: list[tuple[str, str, str, str]], tokens: list[int]) -> None:
    """Each case names a base, an adapter and a merged model in the folder, and the verdict."""
    write_table(
        folder / "expected.tsv",
        "base adapter merged verdict survival noise nll_base nll_adapted nll_merged kl_adapter "
        "kl_merged",
        ([*case, *of_merge(folder, *case[:3], tokens)] for case in cases),
    )
