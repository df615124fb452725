"""Runs a language model, replaces its RMSNorm and gated SiLU with wavecast's, and runs it again.

pip install torch transformers triton
python examples/smollm.py ["a prompt"]

The two generated texts can differ. PyTorch sums a row in another order, which sometimes changes the
last bit of a norm's result, and later layers amplify that. So the script compares each layer's
output on the same input.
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
        # stepwise=True rounds after each step, as Transformers does.
        return wavecast.rmsnorm(x, self.weight, eps=self.eps, stepwise=True)


class MLP(torch.nn.Module):
    def __init__(self, original: Any) -> None:
        super().__init__()
        self.gate, self.up, self.down = original.gate_proj, original.up_proj, original.down_proj

    def activation(self, x: torch.Tensor) -> Any:
        return wavecast.silu_mul(self.gate(x), self.up(x), stepwise=True)

    def forward(self, x: torch.Tensor) -> Any:
        return self.down(self.activation(x))


class Comparison:
    """A forward hook that gives the input of each of PyTorch's layers to wavecast's too."""

    def __init__(self) -> None:
        self.count = self.different = 0
        self.is_close = True

    def __call__(self, layer: Any, inputs: Any, output: Any) -> None:
        if type(layer).__name__ == "LlamaRMSNorm":
            self.add(RMSNorm(layer).forward(*inputs), output)
        elif type(layer).__name__ == "LlamaMLP":
            theirs = layer.act_fn(layer.gate_proj(*inputs)) * layer.up_proj(*inputs)
            self.add(MLP(layer).activation(*inputs), theirs)

    def add(self, ours: torch.Tensor, theirs: torch.Tensor) -> None:
        self.count += ours.numel()
        self.different += int((ours != theirs).sum())
        # Each side rounds to bf16 twice.
        self.is_close &= torch.allclose(ours.float(), theirs.float(), rtol=2**-6, atol=1e-37)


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

    comparison = Comparison()
    with torch.nn.modules.module.register_module_forward_hook(comparison):
        before = generate()
    count = replace_layers(model)
    after = generate()
    print(f"PyTorch:  {before!r}\nwavecast: {after!r}")
    print(f"{count} layers replaced on {device}, beside Triton {triton.__version__}")
    print(f"{comparison.different} of their {comparison.count} outputs differ from PyTorch's")
    print(f"all close: {comparison.is_close}; kernels compiled: {wavecast.counters()['compiles']}")
    return 0 if comparison.is_close else 1


if __name__ == "__main__":
    sys.exit(main())
