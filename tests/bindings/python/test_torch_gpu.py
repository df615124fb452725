"""PyTorch's tensors, streams and graphs on a real GPU: `pytest -m gpu`."""

import pytest
import torch

import wavecast

pytestmark = pytest.mark.gpu

CALLS = {
    "cast": lambda x, w: wavecast.cast(x, "e4m3fn"),
    "transposed cast": lambda x, w: wavecast.cast(x.T, torch.float16),
    "map": lambda x, w: wavecast.map("x * sigmoid(x) + w", x=x, w=w),
    "fused norm": lambda x, w: wavecast.rmsnorm(x, w, residual=x, scheme="token", to="e4m3fn"),
    "layernorm": lambda x, w: wavecast.layernorm(x, w, w),
    "fused gate": lambda x, w: wavecast.silu_mul(x, scheme="group", to="e4m3fn"),
    "mxfp4": lambda x, w: wavecast.quantize(x, "mx", "e2m1"),
    "nvfp4": lambda x, w: wavecast.quantize(x, "nvfp4"),
    "long softmax": lambda x, w: wavecast.softmax(x.view(1, -1)),
    "column sums": lambda x, w: wavecast.reduce("sum", x.view(-1, 16), 0),
}


def operands(seed):
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(shape, generator=generator).bfloat16() for shape in [(96, 4096), 4096]]


def bytes_of(results):
    listed = results if isinstance(results, tuple) else [results]
    return [each.reshape(-1).view(torch.uint8).cpu().numpy().tobytes() for each in listed]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_gpu_gives_the_bytes_of_the_cpu(call):
    x, w = operands(1)
    assert bytes_of(call(x.cuda(), w.cuda())) == bytes_of(call(x, w))


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_graph_captures_even_the_first_call_and_replays_it_on_new_data(call):
    x, w = (each.cuda() for each in operands(1))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = call(x, w)
    new_x, _ = operands(2)
    x.copy_(new_x)
    graph.replay()
    assert bytes_of(results) == bytes_of(call(new_x, w.cpu()))


def test_each_replay_reads_the_seed_anew():
    x, seed = operands(1)[0], torch.zeros(1, dtype=torch.int64, device="cuda")
    on_gpu, graph = x.cuda(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = wavecast.cast(on_gpu, "e5m2", round="sr", seed=seed)
    for value in (5, 6):
        seed.fill_(value)
        graph.replay()
        assert bytes_of(result) == bytes_of(wavecast.cast(x, "e5m2", round="sr", seed=value))


def test_a_call_waits_for_earlier_work_on_the_current_stream():
    x = torch.zeros(4096, device="cuda")
    wavecast.cast(x, torch.float16)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(3)
        assert wavecast.cast(x, torch.float16).eq(3).all()


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_compiled_function_gives_the_bytes_of_an_eager_one(mode):
    def layer(x, w):
        return CALLS["fused gate"](wavecast.rmsnorm(x * 2, w), w)

    compiled = torch.compile(layer, fullgraph=True, mode=mode)
    for seed in range(4):
        x, w = operands(seed)
        assert bytes_of(compiled(x.cuda(), w.cuda())) == bytes_of(layer(x, w))
