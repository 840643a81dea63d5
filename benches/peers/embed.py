"""The model on its reference implementation, for the `embedding` suite.

    embed.py RUNTIME MODEL_DIR < texts.json

Prints {"seconds", "vectors"}. The time leaves out loading the model, and is that of the best size of batch.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import torch
from sentence_transformers import SentenceTransformer

MAX_TOKENS = 512
BATCHES = (1, 4, 32)
TRIAL_TEXTS = 32

Encode = Callable[[list[str], int], Any]


def load(folder: Path, precision: Any) -> Any:
    model = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": precision})
    model.max_seq_length = MAX_TOKENS
    return model


def on_pytorch(folder: Path, precision: Any) -> Encode:
    model = load(folder, precision)
    return lambda texts, batch: model.encode(texts, batch_size=batch)


def on_onnx(folder: Path, is_quantised: bool) -> Encode:
    import onnxruntime
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = load(folder, torch.float32)

    def inputs(texts: list[str]) -> dict[str, Any]:
        found = model.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        return {name: found[name] for name in ("input_ids", "attention_mask")}

    exported, quantised = folder / "f32.onnx", folder / "int8.onnx"
    if not exported.exists():
        example = inputs(["word " * 200, "Two words"])
        shapes = {name: {0: "batch", 1: "tokens"} for name in example}
        program = torch.onnx.export(model[0].auto_model.eval(), (), kwargs=example, dynamic_shapes=shapes, verbose=False)
        program.save(exported)
    if is_quantised and not quantised.exists():
        quantize_dynamic(exported, quantised, weight_type=QuantType.QInt8)
    session = onnxruntime.InferenceSession(quantised if is_quantised else exported)

    def encode(texts: list[str], batch: int) -> Any:
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        vectors = numpy.zeros((len(texts), model.get_sentence_embedding_dimension()))
        for start in range(0, len(order), batch):
            some = order[start : start + batch]
            given = {name: it.numpy() for name, it in inputs([texts[at] for at in some]).items()}
            vectors[some] = session.run(None, given)[0][:, 0]
        return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)

    return encode


def timed(encode: Encode, texts: list[str], batch: int) -> tuple[float, Any]:
    start = time.perf_counter()
    vectors = encode(texts, batch)
    return time.perf_counter() - start, vectors


def main() -> None:
    runtime, folder = sys.argv[1], Path(sys.argv[2])
    if runtime.startswith("onnx"):
        encode = on_onnx(folder, runtime == "onnx-int8")
    else:
        encode = on_pytorch(folder, torch.bfloat16 if runtime == "bf16" else torch.float32)
    texts: list[str] = json.load(sys.stdin)
    # Texts of like length, as the batches of a long list have.
    trial = sorted(texts, key=len)[max(0, len(texts) - TRIAL_TEXTS) // 2 :][:TRIAL_TEXTS]
    encode(trial[:2], 1)
    batch = min(BATCHES, key=lambda batch: timed(encode, trial, batch)[0])
    seconds, vectors = timed(encode, texts, batch)
    json.dump({"seconds": seconds, "vectors": vectors.tolist()}, sys.stdout)


main()
