"""Runs a language model, replaces its RMSNorm and gated SiLU with wavecast's, and runs it again.

pip install torch transformers triton
python examples/smollm.py ["a prompt"]
"""

import sys
from typing import Any

import torch
import triton
from transformers import AutoModelForCausalLM, AutoTokenizer

import wavecast

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class RMSNorm(torch.nn.Module):
    def __init__(self, original: Any) -> None:
        super().__init__()
        self.weight, self.eps = original.weight, original.variance_epsilon

    def forward(self, x: torch.Tensor) -> Any:
        # stepwise rounds where Transformers does.
        return wavecast.rmsnorm(x, self.weight, eps=self.eps, stepwise=True)


class MLP(torch.nn.Module):
    def __init__(self, original: Any) -> None:
        super().__init__()
        self.gate, self.up, self.down = original.gate_proj, original.up_proj, original.down_proj

    def forward(self, x: torch.Tensor) -> Any:
        return self.down(wavecast.silu_mul(self.gate(x), self.up(x), stepwise=True))


def replace_layers(model: torch.nn.Module) -> int:
    replacements = {"LlamaRMSNorm": RMSNorm, "LlamaMLP": MLP}
    count = 0
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if replacement := replacements.get(type(child).__name__):
                setattr(parent, name, replacement(child))
                count += 1
    return count


def main() -> int:
    prompt = sys.argv[1] if len(sys.argv) > 1 else "Why is the sky blue?"
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
    model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16).to(device)
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
    ).to(device)

    def generate() -> str:
        tokens = model.generate(**inputs, max_new_tokens=64, do_sample=False)
        return str(tokenizer.decode(tokens[0, inputs.input_ids.shape[1] :]))

    before = generate()
    count = replace_layers(model)
    after = generate()
    print(f"PyTorch:  {before!r}\nwavecast: {after!r}")
    print(f"{count} layers replaced on {device}, beside Triton {triton.__version__}")
    print(f"same text: {before == after}; kernels compiled: {wavecast.counters()['compiles']}")
    return 0 if before == after else 1


if __name__ == "__main__":
    sys.exit(main())
