import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from rumorbench import RumorbenchError, zoo
from rumorbench.data.task import Engagement, Thread
from rumorbench.zoo.detectors.layers import WIDTHS, BiGRU, Convolutions, linear
from rumorbench.zoo.glove import glove, spacy_key
from rumorbench.zoo.words import glove_words
from torch import nn

THREADED = [zoo.CSI, zoo.Defend, zoo.GLAN]
ODD_TEXTS = [
    "",
    "fire",
    "🔥🔥",
    "https://t.co/x",
    "a\nb \ud800",
    "one. two! three? four. five",
    "word " * 700,
]
CPU = torch.device("cpu")


def untrained(detector, task):
    torch.manual_seed(0)
    return zoo.Trained(detector(task))


@pytest.mark.parametrize("detector", [*THREADED, zoo.WordCNN, zoo.RCNN, zoo.CharCNN, zoo.VDCNN])
def test_an_answer_is_the_same_alone_in_a_batch_and_after_pickling(detector, task):
    model = untrained(detector, task)
    texts = [*ODD_TEXTS, *task.dev.texts[:8]]
    threads = [Thread(), Thread(("",), (Engagement(-1, -5.0),)), *task.dev.threads[: len(texts) - 2]]

    together = model.scores(texts, threads).logits
    fresh = pickle.loads(pickle.dumps(model))
    alone = [fresh.scores([text], [thread]).logits[0] for text, thread in zip(texts, threads, strict=True)]

    assert np.allclose(together, alone, atol=2e-5)
    assert model.predict_proba([], []).shape == (0, len(task.classes))


@pytest.mark.parametrize(
    ("detector", "part"),
    [
        (zoo.CSI, "engagements"),
        (zoo.CSI, "replies"),
        (zoo.Defend, "replies"),
        (zoo.GLAN, "replies"),
        (zoo.GLAN, "engagements"),
    ],
)
def test_a_thread_models_answer_changes_with_the_thread_and_with_the_post(detector, part, task):
    one, other = [thread for thread in task.dev.threads if thread.replies][:2]
    changed = replace(one, **{part: getattr(other, part)})
    texts = ["police close the bridge", "police close the bridge", "police shut the bridge"]

    first, new_thread, new_word = untrained(detector, task).predict_proba(texts, [one, changed, one])

    assert np.abs(first - new_thread).max() > 1e-5
    assert np.abs(first - new_word).max() > 1e-5


@pytest.mark.parametrize("detector", THREADED)
def test_a_thread_is_encoded_once_for_all_variants_and_draws(detector, task, monkeypatch):
    model, encoded = untrained(detector, task), []
    encode = model.detector.encode
    monkeypatch.setattr(model.detector, "encode", lambda threads: encoded.extend(threads) or encode(threads))
    for predictor in (model, zoo.Smoothed(model)):
        predictor.predict_proba(task.train.texts[:40], task.dev.threads[:2] * 20)
    assert len(encoded) == 2


def test_a_thread_model_asked_without_threads_says_how_to_call_it(task):
    with pytest.raises(RumorbenchError, match=r"predict_proba\(texts, threads\)"):
        untrained(zoo.CSI, task).predict_proba(["fire"])


def test_glan_never_reaches_a_training_post_through_its_own_users(task):
    glan, thread = zoo.GLAN(task), task.train.threads[3]
    newcomer = replace(thread, replies=("another thread, with the same users",))
    assert 3 in glan.prepare(newcomer).posts
    assert 3 not in glan.prepare(copy.copy(thread)).posts


def test_csi_bins_engagements_by_hour(task):
    thread = Thread((), tuple(Engagement(-1, minutes) for minutes in (0, 10, 59, 60, 200, 230)))
    course = zoo.CSI(task).prepare(thread)
    assert course.last == 2
    assert (3 * course.hours[:3, 0]).expm1().tolist() == pytest.approx([3, 1, 2])
    assert course.hours[:3, 1].expm1().tolist() == pytest.approx([0, 1, 2])


def test_defend_cuts_a_post_into_at_most_three_sentences(task):
    words = glove_words(["no stop here", "is it?! yes.", "a. b. c. d"], CPU)
    assert zoo.Defend(task).sentence_lengths(words).tolist() == [[3, 0, 0], [4, 2, 0], [2, 2, 3]]


def test_the_tabled_convolutions_and_their_gradients_are_torchs(task):
    layer, words = Convolutions(filters=7), glove_words(task.train.texts[:9], CPU)
    nn.init.normal_(layer.bias, std=0.1)
    kernels = layer.taps.weight.view(sum(WIDTHS), 7, 300).split(WIDTHS)
    padded = nn.functional.pad(words.vectors.mT, (5, 5))
    maps = [nn.functional.conv1d(padded, kernel.permute(1, 2, 0)).amax(2) for kernel in kernels]
    expected = (torch.cat(maps, 1) + layer.bias).relu()

    with torch.no_grad():
        assert torch.allclose(layer(words), expected, atol=1e-5)
    ours, theirs = (
        torch.autograd.grad(out.square().sum(), layer.taps.weight)[0] for out in (layer(words), expected)
    )
    assert torch.allclose(ours, theirs, atol=1e-4)


def test_the_unpadded_gru_is_torchs():
    ours, theirs = BiGRU(5, 4), nn.GRU(5, 4, bidirectional=True)

    def both(name):
        return torch.stack([getattr(theirs, f"{name}_l0"), getattr(theirs, f"{name}_l0_reverse")])

    state = {"inputs.weight": both("weight_ih").flatten(0, 1), "inputs.bias": both("bias_ih").flatten()}
    ours.load_state_dict(state | {"weight": both("weight_hh").mT, "bias": both("bias_hh")[:, None]})
    table, rows, lengths = torch.randn(6, 5), torch.randint(6, (11,)), [2, 5, 1, 3]

    expected = torch.cat([theirs(sequence)[0] for sequence in table[rows].split(lengths)])
    assert torch.allclose(ours(table, rows, torch.tensor(lengths)), expected, atol=1e-6)


def test_a_large_product_is_the_plain_one():
    inputs, weight = torch.randn(3, 101, 300), torch.randn(400, 300)
    assert torch.allclose(linear(inputs, weight), inputs @ weight.T, atol=1e-3)


def test_any_word_of_the_table_has_its_vector_and_an_unknown_one_a_fixed_vector(vocabulary, vectors):
    words = glove_words([f"{vocabulary[-1].upper()} qqq zzz", "qqq"], CPU).vectors
    assert np.array_equal(words[0, 0], vectors[-1])
    assert torch.equal(words[0, 1], words[1, 0]) and not torch.equal(words[0, 1], words[0, 2])
    assert not words[1, 1:].any()


def test_keys_are_those_in_spacys_documentation():
    assert spacy_key("coffee") == 3197928453018144401
    assert spacy_key("apple") == 8566208034543834098


@pytest.mark.real_data
def test_the_real_vectors_know_common_long_and_reserved_words():
    rows, vectors = glove().lookup(["agent", "spy", "internationalization"])
    agent, spy, other = nn.functional.normalize(torch.from_numpy(vectors))
    assert (rows >= 0).all()
    assert agent @ spy > agent @ other
