"""The shared tier, on a real redis-server."""

import hmac
import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress

import pytest
import redis
from caches import KEY, WARM, counts, entries, wait_until, warnings


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.port = free_port()
        options = {"bind": "127.0.0.1", "port": self.port, "save": "", "requirepass": "p@ss"}
        words = [str(each) for name, value in options.items() for each in (f"--{name}", value)]
        self.process = subprocess.Popen(
            ["redis-server", *words], cwd=folder, stdout=subprocess.DEVNULL
        )
        self.client = redis.Redis("127.0.0.1", self.port, db=2, password="p@ss")
        wait_until(self.answers)

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def env(self, login=":p%40ss@", query="?timeout=30", host="127.0.0.1"):
        return {"WAVECAST_CACHE_REMOTE": f"redis://{login}{host}:{self.port}/2{query}"}


@pytest.fixture
def server(tmp_path, cache):
    started = Server(tmp_path)
    yield started
    started.process.kill()
    started.process.wait()


def node(name):
    return {"WAVECAST_CACHE_DIR": name}


def test_one_node_compiles_and_the_others_fetch(start, server, workers, tmp_path):
    env = server.env() | workers.env
    processes = [start(WARM, env=env | node(f"node{number % 4}")) for number in range(8)]
    wait_until(lambda: workers.starts() > 0)
    time.sleep(0.3)
    workers.release()
    results = sorted(counts(process.communicate()[0]) for process in processes)
    assert results == [(0, 1, 0)] * 7 + [(1, 0, 0)]
    assert [len(entries(tmp_path / f"node{number}")) for number in range(4)] == [1] * 4
    assert server.client.dbsize() == 1


def test_warm_shares_what_it_has_with_nodes_that_have_no_compiler(wavecast, cast, server):
    wavecast(WARM)
    assert counts(wavecast(WARM, env=server.env(host="localhost"))) == (0, 1, 0)
    bare = node("bare") | {"WAVECAST_WORKER_DIR": "/none"}
    assert cast(env=server.env() | bare).stderr == ""
    assert cast(env=bare).stderr == ""


def test_the_wait_for_a_dead_nodes_lease_times_out(start, cast, server, workers):
    holder = start(WARM, env=server.env() | workers.env | node("dead"))
    wait_until(lambda: workers.starts() == 1)
    holder.kill()
    [lease] = server.client.keys()
    assert 0 < server.client.pttl(lease) <= 10_000
    [warning] = warnings(cast(env=server.env() | {"WAVECAST_CACHE_WAIT": "0.2"}))
    assert "not finished" in warning


def test_an_entry_that_fails_authentication_is_refused_and_replaced(wavecast, server, cache):
    env = server.env() | KEY
    wavecast(WARM, env=env)
    [name] = server.client.keys()
    [(compiler, value)] = server.client.hgetall(name).items()
    [entry] = entries(cache)
    assert name.decode() == f"wavecast:1:{entry.stem}"
    stored = entry.read_bytes()
    assert value == hmac.digest(KEY["WAVECAST_CACHE_KEY"].encode(), stored, "sha256") + stored
    wavecast(WARM.replace("f16", "bf16"), env=env)
    [of_another_kernel] = server.client.hvals(next(iter(set(server.client.keys()) - {name})))
    forgeries = [
        (bytes(32) + stored, "not signed"),
        (hmac.digest(b"another key", stored, "sha256") + stored, "another key"),
        (of_another_kernel, "damaged"),
        (b"short", "not signed"),
    ]
    for number, (forgery, reason) in enumerate(forgeries):
        server.client.hset(name, compiler, forgery)
        result = wavecast(WARM, env=env | node(f"node{number}"))
        assert counts(result) == (1, 0, 0)
        [warning] = warnings(result)
        assert reason in warning
        assert server.client.hget(name, compiler) == value


def test_nodes_with_another_key_or_none_replace_nothing(wavecast, cast, server):
    for env in [KEY, {"WAVECAST_CACHE_KEY": "the next key, of sixteen bytes"}, {}]:
        assert json.loads(wavecast(WARM, env=server.env() | env).stdout)["shared"] == 1
    assert cast(env=server.env() | KEY | node("b") | {"WAVECAST_NO_COMPILE": "1"}).stderr == ""


def test_a_server_that_is_slow_but_in_time_costs_one_warning(cast, cache):
    def serve():
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            while request := connection.recv(1 << 20):
                requests.append(request)
                time.sleep(0.6)
                connection.send(b"*0\r\n" if b"HVALS" in request else b"+OK\r\n")

    requests = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        url = f"redis://127.0.0.1:{listener.getsockname()[1]}?timeout=1"
        assert len(warnings(cast(kernels=2, env={"WAVECAST_CACHE_REMOTE": url}))) == 1
    assert 1 <= len(requests) <= 2


def test_a_node_that_names_its_compiler_takes_only_that_compilers_entry(wavecast, server):
    words = WARM.replace("cpu", "gfx90a")
    wavecast(f"{words} --compiler clang", env=server.env())
    assert counts(wavecast(words, env=server.env() | node("a"))) == (0, 1, 0)
    result = wavecast(f"{words} --compiler hiprtc", env=server.env() | node("b"))
    assert counts(result) == (1, 0, 0)
    result = wavecast(f"{words} --compiler clang", env=server.env() | node("c"))
    assert counts(result) == (0, 1, 0)


def test_a_user_who_may_only_read_still_fetches(wavecast, cast, server):
    server.client.execute_command("ACL SETUSER reader on >word ~* +@read +select")
    wavecast(WARM, env=server.env())
    env = server.env("reader:word@") | node("reader") | {"WAVECAST_LOG": "info"}
    result = cast(kernels=2, env=env)
    assert result.stderr.count("compiled") == 1
    [warning] = warnings(result)
    assert "NOPERM" in warning


@pytest.mark.parametrize(("login", "cause"), [(":hunter2@", "WRONGPASS"), ("", "NOAUTH")])
def test_a_bad_login_costs_one_warning(wavecast, cast, server, login, cause):
    result = cast(kernels=2, env=server.env(login))
    [warning] = warnings(result)
    assert cause in warning
    stats = wavecast("cache stats --json", env=server.env(login)).stdout
    assert cause in json.loads(stats)["remote"]["problem"]
    assert "hunter2" not in result.stderr + stats


def test_a_server_that_is_stopped_or_down_costs_one_warning(cast, server):
    server.process.send_signal(signal.SIGSTOP)
    [warning] = warnings(cast(kernels=2, env=server.env(query="?timeout=0.2")))
    assert "no answer in 0.2 s" in warning
    server.process.kill()
    server.process.wait()
    [warning] = warnings(cast(kernels=2, env=server.env() | node("other")))
    assert "refused" in warning


def test_a_server_that_dies_in_mid_compile_costs_one_warning(start, server, workers):
    process = start(WARM, env=server.env() | workers.env)
    wait_until(lambda: workers.starts() == 1)
    server.process.kill()
    server.process.wait()
    workers.release()
    output, errors = process.communicate()
    assert counts(output) == (1, 0, 0)
    assert errors.count("warning") == 1


@pytest.mark.parametrize(
    ("first", "cause"),
    [(b"*1\r\n$99999\r\n", "no answer in 0.3 s"), (b"HTTP/1.1 400\r\n", "as Redis does")],
)
def test_a_server_that_trickles_or_is_not_redis_is_asked_once(cast, cache, first, cause):
    def serve():
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            connection.send(first)
            while connection.send(b"x"):
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        url = f"redis://127.0.0.1:{listener.getsockname()[1]}?timeout=0.3"
        [warning] = warnings(cast(kernels=2, env={"WAVECAST_CACHE_REMOTE": url}))
        assert cause in warning
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
