"""Writes a Llama-shaped model's bfloat16 safetensors as a GGUF file, version 3.

Usage: gguf.py MODEL_DIR OUT. It needs only the standard library.
"""

import json
import math
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ALIGNMENT = 32
U32, I32, F32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
TENSOR_F32, TENSOR_BF16 = 0, 30
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3
PARTS = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "lm_head": "output",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "gate_proj": "ffn_gate",
    "up_proj": "ffn_up",
    "down_proj": "ffn_down",
}


def encode(kind: int, value: Any) -> bytes:
    if kind == STRING:
        data: bytes = value.encode()
        return struct.pack("<Q", len(data)) + data
    if kind == ARRAY:
        inner, items = value
        return struct.pack("<IQ", inner, len(items)) + b"".join(encode(inner, item) for item in items)
    return struct.pack({U32: "<I", I32: "<i", F32: "<f", BOOL: "<?"}[kind], value)


def metadata(config: dict[str, Any], tokenizer: dict[str, Any], template: str) -> list[tuple[str, int, Any]]:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    types = [CONTROL_TOKEN if token in special else NORMAL_TOKEN for token in tokens]
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    return [
        ("general.architecture", STRING, "llama"),
        ("llama.context_length", U32, config["max_position_embeddings"]),
        ("llama.embedding_length", U32, config["hidden_size"]),
        ("llama.block_count", U32, config["num_hidden_layers"]),
        ("llama.feed_forward_length", U32, config["intermediate_size"]),
        ("llama.attention.head_count", U32, config["num_attention_heads"]),
        ("llama.attention.head_count_kv", U32, config["num_key_value_heads"]),
        ("llama.attention.layer_norm_rms_epsilon", F32, config["rms_norm_eps"]),
        ("llama.rope.freq_base", F32, config["rope_theta"]),
        ("tokenizer.ggml.model", STRING, "gpt2"),
        ("tokenizer.ggml.pre", STRING, "smollm"),
        ("tokenizer.ggml.tokens", ARRAY, (STRING, tokens)),
        ("tokenizer.ggml.token_type", ARRAY, (I32, types)),
        ("tokenizer.ggml.merges", ARRAY, (STRING, merges)),
        ("tokenizer.ggml.bos_token_id", U32, config["bos_token_id"]),
        ("tokenizer.ggml.eos_token_id", U32, config["eos_token_id"]),
        ("tokenizer.ggml.add_bos_token", BOOL, False),
        ("tokenizer.chat_template", STRING, template),
    ]


def interleave(data: bytes, rows: int, head_rows: int) -> bytes:
    """The source rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    width, half = len(data) // rows, head_rows // 2
    order = (top + i + side for top in range(0, rows, head_rows) for i in range(half) for side in (0, half))
    return b"".join(data[row * width : (row + 1) * width] for row in order)


def widen(data: bytes) -> bytes:
    """A bfloat16 is the upper half of a float32."""
    wide = bytearray(2 * len(data))
    wide[2::4], wide[3::4] = data[0::2], data[1::2]
    return bytes(wide)


def tensors(path: Path, head_rows: int) -> Iterator[tuple[str, list[int], int, bytes]]:
    whole = path.read_bytes()
    start = 8 + int.from_bytes(whole[:8], "little")
    for name, entry in json.loads(whole[8:start]).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, not BF16")
        words, shape, (begin, end) = name.split("."), entry["shape"], entry["data_offsets"]
        part, data = PARTS[words[-2]], whole[start + begin : start + end]
        if part in ("attn_q", "attn_k"):
            data = interleave(data, shape[0], head_rows)
        block = f"blk.{words[2]}." if words[1] == "layers" else ""
        kind, data = (TENSOR_F32, widen(data)) if len(shape) == 1 else (TENSOR_BF16, data)
        yield f"{block}{part}.weight", shape, kind, data


def padded(data: bytes) -> bytes:
    return data.ljust(ALIGNMENT * math.ceil(len(data) / ALIGNMENT), b"\0")


def main(folder: Path, out: Path) -> None:
    config, tokenizer, chat = (
        json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    pairs = metadata(config, tokenizer, chat["chat_template"])
    found = list(tensors(folder / "model.safetensors", config["hidden_size"] // config["num_attention_heads"]))
    head = b"GGUF" + struct.pack("<IQQ", 3, len(found), len(pairs))
    head += b"".join(encode(STRING, key) + encode(U32, kind) + encode(kind, value) for key, kind, value in pairs)
    offset = 0
    for name, shape, kind, data in found:
        head += encode(STRING, name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], kind, offset)
        offset += len(padded(data))
    with out.open("wb") as file:
        file.writelines(padded(data) for data in [head, *(data for *_, data in found)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
