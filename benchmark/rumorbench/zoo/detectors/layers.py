"""Layers that do their work on a word once, however many texts of the batch hold it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rumorbench.zoo.glove import DIMENSIONS
from rumorbench.zoo.words import Words, glove_words

WIDTHS = (3, 4, 5)


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs @ weight.T`. Large products go to oneDNN, which on AMD is four times as fast as the default."""
    suited = inputs.is_cpu and torch.backends.mkldnn.is_available() and not torch.is_autocast_enabled("cpu")
    if suited and inputs.numel() * len(weight) > 2e7:
        rows = inputs.flatten(0, -2)
        # oneDNN compiles a kernel for each new shape.
        padded = functional.pad(rows, (0, 0, 0, -len(rows) % 64))
        outputs = functional.linear(padded.to_mkldnn(), weight).to_dense()
        return outputs[: len(rows)].unflatten(0, inputs.shape[:-1])
    return functional.linear(inputs, weight)


class Dense(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        outputs = linear(input, self.weight)
        return outputs if self.bias is None else outputs + self.bias


def attention(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis where `mask` holds. A row with nothing to attend to is all zeros."""
    return scores.masked_fill(~mask, -1e9).softmax(-1) * mask


def weighted(weights: Tensor, values: Tensor) -> Tensor:
    """(batch, items) and (batch, items, size) to (batch, size)."""
    return (weights[:, None] @ values)[:, 0]


def spread(rows: Tensor, mask: Tensor) -> Tensor:
    """Lay `rows` out at the true places of `mask`, with zeros elsewhere."""
    places = mask.flatten().nonzero()[:, 0]
    return rows.new_zeros(mask.numel(), rows.shape[1]).index_copy_(0, places, rows).unflatten(0, mask.shape)


def reply_words(replies: Sequence[Sequence[str]], most: int, device: torch.device) -> tuple[Words, Tensor]:
    """The first replies of each thread, and a (threads, most) mask of their places.

    Every thread starts with an empty reply, so that attention can pass over the real ones.
    """
    kept = [["", *texts[: most - 1]] for texts in replies]
    counts = torch.tensor([len(texts) for texts in kept], device=device)
    words = glove_words([text for texts in kept for text in texts], device, limit=24)
    return words, torch.arange(most, device=device) < counts[:, None]


class Convolutions(nn.Module):
    """Kim's text CNN: filters of three widths over the zero-padded text, max-pooled, then ReLU."""

    def __init__(self, filters: int = 100) -> None:
        super().__init__()
        self.filters = filters
        self.size = len(WIDTHS) * filters
        self.taps = Dense(DIMENSIONS, sum(WIDTHS) * filters, bias=False)
        self.bias = nn.Parameter(torch.zeros(self.size))
        nn.init.normal_(self.taps.weight, std=0.015)

    def forward(self, words: Words) -> Tensor:
        # A window's output is a sum of one row of this table for each of its words.
        table = self.taps(words.table).view(-1, self.filters)
        pooled, first = [], 0
        for width in WIDTHS:
            # Each text ends with a window of padding alone, so more padding changes nothing.
            windows = functional.pad(words.index, (width - 1, width)).unfold(1, width, 1)
            rows = windows * sum(WIDTHS) + torch.arange(first, first + width, device=table.device)
            pooled.append(_largest_sums(table, rows))
            first += width
        return (torch.cat(pooled, 1) + self.bias).relu()


def _largest_sums(table: Tensor, rows: Tensor) -> Tensor:
    """For (texts, windows, width) rows of `table`, each column's largest sum over a window."""
    texts, windows, width = rows.shape
    sums = functional.embedding_bag(rows.view(-1, width), table.detach(), mode="sum").view(texts, windows, -1)
    if not table.requires_grad:
        return sums.amax(1)
    # Only the winning windows have a gradient, so only they are summed again to record it.
    image = sums[:, None].permute(0, 3, 1, 2)
    winners = functional.max_pool2d(image, (1, windows), return_indices=True)[1].view(texts, -1)
    chosen = rows.transpose(1, 2).gather(2, winners[:, None].expand(-1, width, -1))
    return table.gather(0, chosen.flatten(0, 1)).view(texts, width, -1).sum(1)


class BiGRU(nn.Module):
    """A bidirectional `nn.GRU` over sequences of a table's rows, laid end to end with no padding."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.inputs = Dense(inputs, 2 * 3 * size)
        self.weight = nn.Parameter(torch.empty(2, size, 3 * size).uniform_(-(size**-0.5), size**-0.5))
        self.bias = nn.Parameter(torch.zeros(2, 1, 3 * size))

    def forward(self, table: Tensor, rows: Tensor, lengths: Tensor) -> Tensor:
        """One output of twice `size` for each of `rows`."""
        size, device = self.size, table.device
        # Longest first, so the sequences still running at each step are the first ones.
        longest, order = lengths.sort(descending=True)
        steps = torch.arange(int(longest[0]), device=device)[:, None]
        running = steps < longest
        ends = lengths.cumsum(0)[order]
        places = torch.stack([(ends - longest + steps)[running], (ends - 1 - steps)[running]], 1)
        direction = torch.arange(2, device=device)
        projected = self.inputs(table).view(-1, 3 * size)
        inputs = functional.embedding(2 * rows[places] + direction, projected).transpose(0, 1)
        state, states = table.new_zeros(2, len(lengths), size), []
        for step in inputs.split(running.sum(1).tolist(), 1):
            state = state[:, : step.shape[1]]
            input_gates, input_new = step.split([2 * size, size], 2)
            state_gates, state_new = self.bias.baddbmm(state, self.weight).split([2 * size, size], 2)
            reset, keep = (state_gates + input_gates).sigmoid_().chunk(2, 2)
            state = input_new.addcmul(reset, state_new).tanh_().lerp(state, keep)
            states.append(state)
        targets = (2 * places + direction).T.flatten()
        sources = torch.empty_like(targets).index_copy_(0, targets, torch.arange(len(targets), device=device))
        return torch.cat(states, 1).view(-1, size).index_select(0, sources).view(-1, 2 * size)
