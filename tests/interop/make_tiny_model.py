"""Writes a tiny Llama with random weights, two adapters for it, and a model of every type."""

import argparse
import itertools
import string
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

BLOCKS = 8
WIDTH = 512
FFN_WIDTH = 1536
HEADS = 8
KV_HEADS = 4
CONTEXT = 4096
RANK = 16
KV_WIDTH = WIDTH // HEADS * KV_HEADS
# Each projection's outputs and inputs.
PROJECTIONS = {
    "attn_q": (WIDTH, WIDTH),
    "attn_k": (KV_WIDTH, WIDTH),
    "attn_v": (KV_WIDTH, WIDTH),
    "attn_output": (WIDTH, WIDTH),
    "ffn_gate": (FFN_WIDTH, WIDTH),
    "ffn_up": (FFN_WIDTH, WIDTH),
    "ffn_down": (WIDTH, FFN_WIDTH),
}
WORDS = """the and that for you with was are this have from one had not but what all were when your
can said there use each which she how their will other about out many then them these some her would
make like him into time has look two more write see number way could people than first water been
call who now find long down day did get come made may part"""

Matrix = NDArray[np.float32]


def vocabulary() -> list[tuple[str, gguf.TokenType]]:
    """SentencePiece reaches a word by merging, so every start of a word is a piece too."""
    words = WORDS.split() + [a + b for a, b in itertools.product(string.ascii_lowercase, repeat=2)]
    pieces = {f"▁{word}"[:end] for word in words for end in range(1, len(word) + 2)}
    pieces.update(string.ascii_letters + string.digits + string.punctuation)
    return [
        ("<unk>", gguf.TokenType.UNKNOWN),
        ("<s>", gguf.TokenType.CONTROL),
        ("</s>", gguf.TokenType.CONTROL),
        *((f"<0x{byte:02X}>", gguf.TokenType.BYTE) for byte in range(256)),
        *((piece, gguf.TokenType.NORMAL) for piece in sorted(pieces)),
    ]


def random_matrix(rng: np.random.Generator, outputs: int, inputs: int) -> Matrix:
    """Its outputs are about as large as its inputs."""
    return rng.standard_normal((outputs, inputs), dtype=np.float32) * np.float32(inputs**-0.5)


def add_quantised(writer: gguf.GGUFWriter, name: str, matrix: Matrix) -> None:
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    writer.add_tensor(f"{name}.weight", gguf.quantize(matrix, q8_0), raw_dtype=q8_0)


def save(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_model(path: Path, rng: np.random.Generator) -> None:
    tokens, kinds = zip(*vocabulary(), strict=True)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("tiny")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(BLOCKS)
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FFN_WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_rope_dimension_count(WIDTH // HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(len(tokens))
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_scores([float(len(token)) for token in tokens])
    writer.add_unk_token_id(0)
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)

    ones = np.ones(WIDTH, dtype=np.float32)
    add_quantised(writer, "token_embd", rng.standard_normal((len(tokens), WIDTH), dtype=np.float32))
    for block in range(BLOCKS):
        writer.add_tensor(f"blk.{block}.attn_norm.weight", ones)
        writer.add_tensor(f"blk.{block}.ffn_norm.weight", ones)
        for name, shape in PROJECTIONS.items():
            add_quantised(writer, f"blk.{block}.{name}", random_matrix(rng, *shape))
    writer.add_tensor("output_norm.weight", ones)

    # Only whole words can win. Stray bytes are not UTF-8, which makes llama-server answer 500,
    # and an end of text would cut a request short.
    head = random_matrix(rng, len(tokens), WIDTH)
    head[[not (token.startswith("▁") and len(token) > 1) for token in tokens]] = 0
    add_quantised(writer, "output", head)
    save(writer)


def write_adapter(path: Path, rng: np.random.Generator) -> None:
    """The update is half the size of the weights, which is enough to change the greedy text."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, RANK / 2)
    for block in range(BLOCKS):
        for name, (outputs, inputs) in PROJECTIONS.items():
            for half, shape in ("a", (RANK, inputs)), ("b", (outputs, RANK)):
                matrix = random_matrix(rng, *shape).astype(np.float16)
                writer.add_tensor(f"blk.{block}.{name}.weight.lora_{half}", matrix)
    save(writer)


def write_every_type(path: Path) -> None:
    """Only its headers matter: each projection is zeros, in another of ggml's quantised types."""
    writer = gguf.GGUFWriter(path, "llama")
    kinds = [
        kind
        for kind, (elements, _) in gguf.GGML_QUANT_SIZES.items()
        if elements > 1 and kind.name not in ("Q8_1", "Q8_K")
    ]
    places = itertools.product(range(BLOCKS), PROJECTIONS.items())
    for kind, (block, (name, shape)) in zip(kinds, places, strict=False):
        zeros = np.zeros(gguf.quant_shape_to_byte_shape(shape, kind), dtype=np.uint8)
        writer.add_tensor(f"blk.{block}.{name}.weight", zeros, raw_dtype=kind)
    save(writer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    write_model(folder / "model.gguf", rng)
    write_adapter(folder / "first.gguf", rng)
    write_adapter(folder / "second.gguf", rng)
    write_every_type(folder / "every-type.gguf")


if __name__ == "__main__":
    main()
