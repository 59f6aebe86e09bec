import string

import pytest

CLASSES = ("non-rumor", "rumor")
WORDS = "the a storm hits coast police say bridge is closed fake photo mayor denies report true".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def tokenizer():
    """A small WordPiece tokenizer that needs no download."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *WORDS]
    pieces += [prefix + letter for letter in string.ascii_lowercase[1:] for prefix in ("", "##")] + ["##a"]
    core = Tokenizer(
        models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    core.normalizer = normalizers.Lowercase()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="[PAD]",
        unk_token="[UNK]",
        model_input_names=["input_ids", "attention_mask"],
    )


@pytest.fixture(scope="session")
def classifier(tokenizer):
    """`classifier(kind, labels)`: a tiny model whose answers vary with the text."""
    import torch
    from transformers import AutoConfig, AutoModelForSequenceClassification

    def make(kind="bert", labels=CLASSES, **settings):
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = AutoConfig.for_model(
            kind,
            vocab_size=len(tokenizer),
            id2label=dict(enumerate(labels)),
            max_position_embeddings=64,
            intermediate_size=64,
            hidden_dim=64,
            initializer_range=0.2,
            **{"pad_token_id": 1, **sizes, **settings},
        )
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config).eval()
        for name, weight in model.named_parameters():
            if name.endswith("bias") or "norm" in name.lower():
                weight.data += 0.1 * torch.randn_like(weight)
        return model

    return make


@pytest.fixture(scope="session")
def texts():
    from random import Random

    draw = Random(0)
    return [" ".join(draw.choices(WORDS, k=draw.randint(1, 20))) for _ in range(300)]


@pytest.fixture(scope="session")
def plain_logits(tokenizer):
    """The float32 model's own answers, one text at a time."""
    import torch

    @torch.no_grad()
    def run(model, texts, max_length=62):
        encode = lambda text: tokenizer(text, return_tensors="pt", truncation=True, max_length=max_length)  # noqa: E731
        return torch.cat([model(**encode(text)).logits for text in texts]).double().numpy()

    return run
