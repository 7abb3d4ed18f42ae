import os

import pytest

from agentpacks.engine.testing.driver import find_program
from agentpacks.engine.testing.process import HostError, Process


def start(tmp_path, script, timeout=5):
    return Process(["sh", "-c", script], tmp_path, {"PATH": os.defpath}, timeout)


def test_lines_that_are_not_json_are_passed_over(tmp_path):
    child = start(tmp_path, "echo banner; echo '{broken'; cat")
    child.send({"n": 1})
    child.send({"n": 2})
    assert child.receive(lambda event: event["n"] == 2) == {"n": 2}
    assert child.events == [{"n": 1}, {"n": 2}]
    assert child.close() == 0


def test_a_child_that_stops_is_reported_with_its_last_words(tmp_path):
    with pytest.raises(HostError, match=r"exit code 3\.\nno licence"):
        start(tmp_path, "echo no licence >&2; exit 3").receive()


def test_a_silent_child_costs_only_the_deadline_and_its_children_end_with_it(tmp_path):
    child = start(tmp_path, "sleep 600 & wait", timeout=0.05)
    with pytest.raises(HostError, match="did not answer in time"):
        child.receive()
    child.close(grace=0.05)
    with pytest.raises(HostError, match="stopped"):  # the pipe closes only when sleep has gone
        child.line(5)


def test_a_missing_host_names_the_way_to_supply_it(monkeypatch):
    with pytest.raises(HostError, match="Put `no-such-host` on PATH, or set SOME_BIN"):
        find_program("Some Host", ("SOME_BIN",), "no-such-host")
    monkeypatch.setenv("SOME_BIN", "/no/such/file")
    with pytest.raises(HostError, match="SOME_BIN names /no/such/file"):
        find_program("Some Host", ("SOME_BIN",), "sh")
