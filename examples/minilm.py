"""Embeds sentences in ONNX Runtime with and without wavecast's provider, and compares the two.

pip install onnxruntime huggingface_hub tokenizers
python examples/minilm.py
"""

import statistics
import time
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import wavecast

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCE = "Low precision makes inference faster, and exact rounding makes it repeatable. "


def embed(session: Any, feeds: dict[str, Any]) -> Any:
    """Mean-pools the tokens' hidden states, and normalises the result to length 1."""
    sums = (session.run(None, feeds)[0] * feeds["attention_mask"][..., None]).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def milliseconds(session: Any, feeds: dict[str, Any]) -> float:
    start = time.perf_counter()
    session.run(None, feeds)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    path = hf_hub_download(MODEL, "onnx/model.onnx")
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    # The two sessions take turns, and a spinning thread of one would slow the other.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    plain = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    device = wavecast.onnxruntime.enable(options)
    sessions = [plain, onnxruntime.InferenceSession(path, options)]

    difference = 0.0
    for texts in ([SENTENCE], [SENTENCE * (i + 1) for i in range(8)]):
        ids = np.array([each.ids for each in tokenizer.encode_batch(texts)])
        feeds = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0}
        theirs, ours = (embed(session, feeds) for session in sessions)
        difference = max(difference, abs(theirs - ours).max())
        times = [[milliseconds(session, feeds) for session in sessions] for _ in range(30)]
        theirs, ours = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{ids.shape}: CPU provider {theirs:.2f} ms, wavecast on {device} {ours:.2f} ms")
    print(f"largest difference: {difference:.2g}")


if __name__ == "__main__":
    main()
