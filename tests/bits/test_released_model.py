"""The ops give release 0.1.0's bits on a real model's weights and activations."""

import digests
import model
import pytest
from caches import ROOT

import wavecast

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def weights():
    wavecast.configure(cache_dir=ROOT / "build/tests/cache")
    return model.load_weights()


def check(subject, found):
    golden = digests.read(model.GOLDEN)
    assert list(found) == [name for name in golden if name.startswith(subject)]
    changed = [name for name in found if found[name] != golden[name]]
    assert not changed, "\n".join(["these have other bits:", *changed])
    print(len(found), "digests of", subject)


def test_the_weights_convert_to_the_released_bits(weights):
    check("weights", model.digest_weights(weights))


def test_the_activations_have_the_released_bits(weights):
    """A change to an op that the forward pass uses also changes the input of all the others."""
    vocabulary = model.load_vocabulary()
    found, prediction = model.digest_activations(weights, vocabulary)
    check("activations", found)
    assert prediction == vocabulary["\u0120Paris"]
