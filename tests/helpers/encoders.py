"""Tiny Hugging Face models with random weights, which spell each word letter by letter."""

import string

import torch
import transformers

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]
WIDTH = 16
_BERT = {"hidden_size": WIDTH, "intermediate_size": 16, "max_position_embeddings": 64}
_BERT |= {"num_hidden_layers": 2, "num_attention_heads": 2}
_T5 = {"d_model": WIDTH, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}
_BART = {"d_model": WIDTH, "max_position_embeddings": 64, "encoder_layers": 2, "decoder_layers": 1}
SIZES = {
    "BertModel": _BERT,
    "RobertaModel": _BERT | {"pad_token_id": 0},
    "DebertaV2Model": _BERT
    | {"max_position_embeddings": 512, "relative_attention": True, "position_buckets": 256}
    | {"pos_att_type": ["p2c", "c2p"], "share_att_key": True, "initializer_range": 0.5},
    "XLNetModel": {"d_model": WIDTH, "d_inner": 16, "n_layer": 2, "n_head": 2, "d_head": 8},
    "T5Model": _T5,
    "T5EncoderModel": _T5,
    "BartModel": _BART | {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
    "GPT2Model": {"n_embd": WIDTH, "n_layer": 2, "n_head": 2, "n_positions": 64},
    "ViTModel": _BERT | {"image_size": 4, "patch_size": 2},
}


def save_encoder(folder, seed=0, architecture="BertModel"):
    """Write a model of two layers and its tokenizer. Returns the folder as a string."""
    vocab = {piece: number for number, piece in enumerate(PIECES)}
    transformers.BertTokenizer(vocab=vocab).save_pretrained(folder)
    torch.manual_seed(seed)
    model = getattr(transformers, architecture)
    model(model.config_class(vocab_size=len(PIECES), **SIZES[architecture])).save_pretrained(folder)
    return str(folder)
