"""Running transformers and llmcompressor on model folders. Each import takes seconds."""

from checkpoints import read_config


def load_in_transformers(folder, model_class=None):
    import transformers

    options = {}
    # compressed-tensors 0.20 can load zero points only by dequantising, whoever wrote them.
    groups = read_config(folder).get("quantization_config", {}).get("config_groups", {})
    if not all(group["weights"]["symmetric"] for group in groups.values()):
        options["quantization_config"] = transformers.CompressedTensorsConfig(dequantize=True)
    model, loading = (model_class or transformers.AutoModelForCausalLM).from_pretrained(
        folder, output_loading_info=True, **options
    )
    assert not any(loading.values()), loading
    return model


def quantize_with_llmcompressor(source, result, scheme):
    from llmcompressor import model_free_ptq

    ignore = ["lm_head", "model.embed_tokens"]
    model_free_ptq(source, result, scheme=scheme, ignore=ignore, max_workers=1, device="cpu")
    return result


def dequantize_with_compressed_tensors(source, result):
    from compressed_tensors.entrypoints.convert import (
        CompressedTensorsDequantizer,
        convert_checkpoint,
    )

    class Dequantizer(CompressedTensorsDequantizer):
        """Their ragged blocks come out as views, which safetensors will not save."""

        def process(self, tensors):
            return {name: each.contiguous() for name, each in super().process(tensors).items()}

    converter = Dequantizer(source, ignore=["re:.*norm$"])
    convert_checkpoint(source, result, converter=converter, max_workers=1, device="cpu")
    return result
