"""Times NumPy's exact scan, or ONNX Runtime's encoding, and prints the seconds for one item."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np


def scan(file: str, dimensions: str) -> float:
    vectors = np.fromfile(file, dtype="<f4").reshape(-1, int(dimensions))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    queries = vectors[:100]
    start = time.perf_counter()
    for query in queries:
        np.argpartition(vectors @ query, -10)[-10:]
    return (time.perf_counter() - start) / len(queries)


def encode(file: str, folder: str) -> float:
    import onnxruntime
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    # One unpadded text on each core is its fastest way.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)

    def one(text: str) -> None:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        session.run(None, inputs)[0].mean(1)

    texts = Path(file).read_text().splitlines()
    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(one, texts))
    return (time.perf_counter() - start) / len(texts)


if __name__ == "__main__":
    print({"scan": scan, "encode": encode}[sys.argv[1]](*sys.argv[2:]))
