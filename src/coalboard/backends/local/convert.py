"""Converts SmolLM2's safetensors to GGUF, which is the only format that llama.cpp loads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray


def convert(source: Path, target: Path) -> None:
    config = _read_json(source / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _describe_network(writer, config)
        _describe_tokenizer(writer, source, config)
        _add_weights(writer, source / "model.safetensors", config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(source / "tokenizer_config.json")["chat_template"])


def _add_weights(writer: gguf.GGUFWriter, path: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    quantized = gguf.GGMLQuantizationType.Q8_0
    for name, weights in _read_bfloat16(path):
        layer = name.removesuffix(".weight")
        if count := heads.get(layer.rpartition(".")[2]):
            weights = _pair_rotary_rows(weights, count)
        if weights.ndim == 1:
            writer.add_tensor(f"{names[layer]}.weight", weights)
        else:
            packed = gguf.quantize(weights, quantized)
            writer.add_tensor(f"{names[layer]}.weight", packed, raw_dtype=quantized)


def _pair_rotary_rows(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Returns the rows reordered for llama.cpp, which rotates neighbours, not a head's halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _read_bfloat16(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    for name, tensor in SafetensorsLocal(path).tensors.items():
        if tensor.dtype != "BF16":
            raise ValueError(f"{name} is {tensor.dtype}, not BF16")
        weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16)
        yield name, weights.reshape(tensor.shape)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
