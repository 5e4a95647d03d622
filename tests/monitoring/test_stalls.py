"""A single broker that hangs, which every health check must say."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster.cluster_traffic import numbers, send
from support.faults import hung
from support.system import wait_until
from support.threads import frozen


def stall(broker):
    return next((alarm["detail"] for alarm in broker.ctl_json("status")["alarms"] if alarm["kind"] == "stalled"), None)


@pytest.mark.parametrize(("call", "what"), [("fdatasync", "a sync"), ("pwrite64", "a write")])
def test_a_disk_that_hangs_fails_every_check_until_it_goes_on(broker, make_agent, call, what):
    agent = make_agent(broker)
    send(broker, [0])
    with ThreadPoolExecutor() as threads:
        with hung(broker, call):
            sending = threads.submit(send, broker, [1])
            assert what in wait_until(lambda: stall(broker), "the alarm", 30, pause=0.2)
            wait_until(lambda: agent.fetch("/healthz", login=None).json["status"] == "stalled")
            checks = ["/healthz", "/readyz", "/api/health/checks/alarms", "/api/health/checks/is-in-service"]
            assert {agent.fetch(path).status for path in [*checks, "/api/aliveness-test/%2F"]} == {503}
            assert 'pillarbox_alarm{alarm="stalled"} 1' in agent.fetch("/metrics").text
            assert ("stalled", "true") in {(row["Name"], row["Active"]) for row in agent.manager.table("pbxAlarmTable")}
            doctor = broker.ctl("doctor", check=False)
            assert doctor.returncode != 0 and "The broker is stalled" in doctor.stdout
            assert not sending.done()
        sending.result(30)
    wait_until(lambda: agent.fetch("/healthz", login=None).status == 200)
    assert numbers(broker) == [0, 1]


def test_threads_that_hang_raise_the_alarm(broker):
    send(broker, [0])
    with frozen(broker, "connections"):
        assert "threads that serve clients" in wait_until(lambda: stall(broker), "the alarm", 30, pause=0.5)
    wait_until(lambda: not stall(broker))
