"""A Hugging Face sequence classifier as a predictor."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp, softmax

from rumorbench.adapters.encoder import Inputs, PackedEncoder, is_bert_shaped
from rumorbench.adapters.precision import SPOT_CHECKS, Logits, rounding_error, settle_close_calls
from rumorbench.errors import ModelError

Forward = Callable[[Inputs], torch.Tensor]

_CPU_TOKENS, _GPU_TOKENS = 1024, 32_768
"""The size of a batch. On a CPU, a larger one falls out of the processor's cache."""
_MOST_ROUNDING = 0.15
"""With more than this, so many answers would be redone that float32 alone is faster."""
_PROBES = (
    "no",
    "is this true? #breaking",
    "police say the bridge is closed",
    "what a lovely morning for a walk",
    "BREAKING: two hurt as storm hits the coast URL",
    "the mayor denies reports that she has resigned",
    "unconfirmed: a second suspect may still be inside, witnesses claim",
    "@desk this photo is fake, it was taken years ago http://example.org/a",
    "Officials confirm 14 people were rescued; a statement is expected at 9pm.",
    "i can't believe they are hiding this from us... share before it gets deleted!",
    "our thoughts are with the families tonight, and with everyone who came to help",
    "A new study finds that the drink neither cures nor causes the disease, its authors told reporters.",
)


class _Passes(NamedTuple):
    exact: Forward
    rough: Forward | None
    error: float
    """The rough pass's largest rounding error on the probes."""
    weights: list[float]
    """A few of each tensor, to notice further training, which would leave the packed copies stale."""


class TransformerPredictor:
    """Runs `model` in the fastest way that the machine has. Its labels are those of the float32 model.

    `columns` gives the task's class for each of the model's labels; by default they are in the task's order.
    The model is put in evaluation mode, in float32, on the GPU if there is one.
    """

    version: str | None = None

    def __init__(self, model: Any, tokenizer: Any, columns: Sequence[int] | None = None) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.columns = np.arange(model.config.num_labels) if columns is None else np.array(columns)
        if columns is None:
            # The engine refuses a model whose own names for the task's classes are in another order.
            self.classes_ = [model.config.id2label[column] for column in self.columns.tolist()]
        self.max_length = _max_length(model, tokenizer)
        self._passes: _Passes | None = None
        self._batch_tokens = _CPU_TOKENS

    def predict_proba(self, texts: Sequence[str]) -> Logits:
        return softmax(self.logits(texts), axis=1)

    def logits(self, texts: Sequence[str]) -> Logits:
        """A row for each text. A text that is too long for the model is cut short."""
        if not len(texts):
            return np.empty((0, self.columns.max() + 1))
        exact, rough, error, _ = self._prepared()
        inputs = self._tokenize(texts)
        if rough is None or len(texts) <= 2 * SPOT_CHECKS:
            return self._run(exact, inputs)
        return settle_close_calls(
            self._run(rough, inputs), lambda rows: self._run(exact, _select(inputs, rows)), error
        )

    def __getstate__(self) -> dict[str, Any]:
        # The machine that loads this chooses its own device and precision.
        model = self.model if self.model.device.type == "cpu" else deepcopy(self.model).cpu()
        return {**vars(self), "model": model, "_passes": None, "_batch_tokens": _CPU_TOKENS}

    def _prepared(self) -> _Passes:
        if self._passes is None or self.model.training or self._passes.weights != _sample_weights(self.model):
            self._passes = self._choose_passes()
        return self._passes

    def _choose_passes(self) -> _Passes:
        """Keep each shortcut only if it gives what the model's own forward pass does."""
        model = self.model.eval()
        if model.dtype != torch.float32:
            model.float()
        if model.device.type == "cpu":
            model.to(_best_device())
        self._batch_tokens = _CPU_TOKENS if model.device.type == "cpu" else _GPU_TOKENS

        probes = self._tokenize(_PROBES)
        exact: Forward = partial(_forward, model, False)
        truth = self._run(exact, probes)
        packs = False
        if is_bert_shaped(model):
            with suppress(RuntimeError, AttributeError):  # The oneDNN operators are not in every build.
                packed = PackedEncoder(model, torch.float32)
                if packs := np.allclose(self._run(packed, probes), truth, rtol=1e-4, atol=1e-4):
                    exact = packed
        if has_bfloat16(model.device):
            with suppress(RuntimeError):  # Nor can every architecture run in bfloat16.
                rough = PackedEncoder(model, torch.bfloat16) if packs else partial(_forward, model, True)
                if (error := rounding_error(self._run(rough, probes), truth)) <= _MOST_ROUNDING:
                    return _Passes(exact, rough, error, _sample_weights(model))
        return _Passes(exact, None, 0, _sample_weights(model))

    def _tokenize(self, texts: Sequence[str]) -> Inputs:
        # A tokenizer that adds no tokens of its own would leave the model nothing to read in an empty text.
        blank = "" if self.tokenizer.num_special_tokens_to_add() else self.tokenizer.eos_token or " "
        inputs: Inputs = self.tokenizer(
            [text or blank for text in texts],
            truncation=self.max_length is not None,
            max_length=self.max_length,
        ).data
        return inputs

    @torch.inference_mode()
    def _run(self, forward: Forward, inputs: Inputs) -> Logits:
        lengths = [len(ids) for ids in inputs["input_ids"]]
        waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
        logits = np.empty((len(lengths), len(self.columns)))
        while waiting:
            rows = list(_first_batch(waiting, lengths, self._batch_tokens))
            try:
                logits[rows] = forward(_select(inputs, rows)).float().cpu().numpy()
            except (RuntimeError, MemoryError) as error:
                if not _is_out_of_memory(error):
                    raise
                if len(rows) == 1:
                    raise ModelError(
                        f"The model ran out of memory on a single text of {lengths[rows[0]]} tokens. "
                        "Free some memory, or use fewer --workers."
                    ) from error
                self._batch_tokens = sum(lengths[row] for row in rows) // 2
            else:
                del waiting[: len(rows)]
        if len(set(self.columns)) == len(self.columns):
            return logits[:, np.argsort(self.columns)]
        classes = range(self.columns.max() + 1)
        return np.column_stack([logsumexp(logits[:, self.columns == each], axis=1) for each in classes])


def _first_batch(rows: list[int], lengths: list[int], tokens: int) -> Iterator[int]:
    for row in rows:
        tokens -= lengths[row]
        if tokens < 0 and row != rows[0]:
            return
        yield row


def _select(inputs: Inputs, rows: Any) -> Inputs:
    return {name: [values[row] for row in rows] for name, values in inputs.items()}


def _forward(model: Any, rough: bool, inputs: Inputs) -> torch.Tensor:
    """The model's own pass, over texts of one length at a time, so that none is padded."""
    lengths = [len(ids) for ids in inputs["input_ids"]]
    # A decoder with no padding token refuses more than one text at a time.
    alone = getattr(model.config, "pad_token_id", None) is None
    logits = []
    with torch.autocast(model.device.type, torch.bfloat16) if rough else nullcontext():
        for _, rows in groupby(range(len(lengths)), None if alone else lengths.__getitem__):
            batch = _select(inputs, list(rows))
            tensors = {name: torch.tensor(values, device=model.device) for name, values in batch.items()}
            logits.append(model(**tensors, return_dict=True).logits)
    return torch.cat(logits)


def _sample_weights(model: Any) -> list[float]:
    return torch.cat([weight.data.flatten()[:16].to(model.device) for weight in model.parameters()]).tolist()


def _max_length(model: Any, tokenizer: Any) -> int | None:
    limits = [tokenizer.model_max_length]
    if (positions := getattr(model.config, "max_position_embeddings", None) or 0) > 0:
        # RoBERTa and its kin number their positions from after the padding token.
        table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        limits.append(positions if padding is None else positions - padding - 1)
    # A tokenizer with no limit states an enormous one.
    return min(limits) if min(limits) < 10**9 else None


def _best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError | torch.cuda.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
