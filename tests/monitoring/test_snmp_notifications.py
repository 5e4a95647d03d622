"""Traps and informs, as snmptrapd takes them."""

import socket
import subprocess
import time

import pytest
from monitoring.netsnmp import EVERY_USER, USER, Receiver
from monitoring.traffic import HOSTILE, channel, fill, make_certificate
from support import damage
from support.system import HOST, free_port, wait_until

# Net-SNMP has no IF-MIB here to name these from.
LINK_DOWN, LINK_UP = "snmpTraps.3", "snmpTraps.4"


def new_address():
    return f"{HOST}:{free_port(socket.SOCK_DGRAM)}"


def target(address, user=None, inform=False):
    security = f'user = "{user.name}"' if user else 'community = "traps"'
    return f'[[snmp.target]]\naddress = "{address}"\n{security}\ninform = {str(inform).lower()}\n'


@pytest.fixture
def receiver(tmp_path):
    """It takes version 2c, from an agent that has its `target`."""
    address = new_address()
    with Receiver(tmp_path / "receiver", [address]) as running:
        running.target = target(address)
        yield running


def senders(receiver, name):
    return {notification.security for notification in receiver.received(name)}


@pytest.mark.parametrize("kind", ["TRAP2", "INFORM"])
def test_every_algorithm_notifies(make_agent, tmp_path, kind):
    targets = {new_address(): user for user in [*EVERY_USER, None]}
    inform = kind == "INFORM"
    config = "".join(target(address, user, inform) for address, user in targets.items())
    agent = make_agent(users=EVERY_USER, snmp=config)
    engine_id = "0x" + agent.manager.get("snmpEngineID.0").removeprefix("Hex-STRING: ").replace(" ", "")
    agent.kill()

    with Receiver(tmp_path, targets, EVERY_USER, None if inform else engine_id) as receiver:
        agent.start()
        expected = {f"{kind}, SNMP v3, user {user.name}, context " for user in EVERY_USER}
        expected.add(f"{kind}, SNMP v2c, community traps")
        # The second is sent only once the first is acknowledged.
        wait_until(lambda: senders(receiver, "pbxBrokerDown") >= expected, "every target's notifications", 30)
        assert senders(receiver, "coldStart") == senders(receiver, "pbxBrokerDown") == expected


def test_an_inform_is_repeated_until_the_receiver_is_there_and_no_longer(make_agent, tmp_path):
    targets = {new_address(): USER, new_address(): None}
    make_agent(snmp="".join(target(address, user, inform=True) for address, user in targets.items()))
    time.sleep(0.5)
    with Receiver(tmp_path, targets, [USER]) as receiver:
        wait_until(lambda: len(senders(receiver, "pbxBrokerDown")) == 2, "both informs", 30)
        # A repeat may have crossed the acknowledgement.
        time.sleep(1)
        count = len(receiver.received("pbxBrokerDown"))
        time.sleep(2.5)
        assert len(receiver.received("pbxBrokerDown")) == count


def test_a_link_going_down_and_up(make_agent, tmp_path):
    """In a network namespace, whose links we may change."""
    hold = ["unshare", "-rn", "sh", "-c", "echo; read _"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        inside = ["nsenter", "--preserve-credentials", "-U", "-n", "-t", str(holder.pid)]

        def ip(*commands):
            subprocess.run([*inside, "ip", "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)

        ip("link set lo up", "link add name near type veth peer name far", "link set near up")
        address = new_address()
        with Receiver(tmp_path, [address], wrapper=inside) as receiver:
            make_agent(snmp=target(address), wrapper=inside)

            def changes(name):
                receiver.wait_for(name, 2)
                objects = (notification.objects for notification in receiver.received(name))
                return {link["mib-2"].strip('"') for link in objects}  # the last of them is ifDescr

            ip("link set far up")
            assert changes(LINK_UP) == {"near", "far"}
            assert receiver.received(LINK_DOWN) == []
            ip("link set far down")
            assert changes(LINK_DOWN) == {"near", "far"}


def test_the_broker_going_down_and_up(broker, make_agent, receiver):
    make_agent(broker, snmp=receiver.target)
    receiver.wait_for("pbxBrokerUp")
    broker.kill()
    assert receiver.wait_for("pbxBrokerDown")["pbxBrokerState"] == "down"
    broker.start()
    assert receiver.wait_for("pbxBrokerUp", 2)["pbxBrokerState"] == "up"
    assert len(receiver.received("coldStart")) == len(receiver.received("pbxBrokerDown")) == 1


def test_a_queue_passing_its_threshold(broker, make_agent, receiver):
    make_agent(broker, snmp=f"queue_threshold = 10\n{receiver.target}")
    with channel(broker) as amqp:
        fill(amqp, "calm", 10)
        fill(amqp, HOSTILE, 11)
        high = receiver.wait_for("pbxQueueHigh")
        assert high["pbxQueueName"] == r'a"b\c\nevil_metric 1\r\u{1b}[2J\té<script>'
        assert (high["pbxQueueVhost"], high["pbxQueueReady"], high["pbxBacklogThreshold"]) == ("/", 11, 10)
        amqp.queue_purge(HOSTILE)
        assert receiver.wait_for("pbxQueueNormal")["pbxQueueReady"] == 0
    assert len(receiver.received("pbxQueueHigh")) == 1


def test_a_certificate_near_expiry_and_its_alarm(make_broker, make_agent, receiver, tmp_path):
    certificate, key = make_certificate(tmp_path, "short-lived", days=3)
    broker = make_broker(tls=True, config=f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"')
    manager = make_agent(broker, snmp=receiver.target).manager

    def raised():
        return [row["Name"] for row in manager.table("pbxAlarmTable") if row["Active"] == "true"]

    expiring = receiver.wait_for("pbxCertificateExpiring")
    assert "short-lived" in expiring["pbxCertificateSubject"] and expiring["pbxCertificateDaysLeft"] in (2, 3)
    assert receiver.wait_for("pbxAlarmRaised")["pbxAlarmName"] == "certificate_expiry"
    assert raised() == ["certificate_expiry"]

    make_certificate(tmp_path, "short-lived", days=300)
    broker.restart()
    assert receiver.wait_for("pbxAlarmCleared")["pbxAlarmName"] == "certificate_expiry"
    assert raised() == []
    assert {299, 300} & {row["DaysLeft"] for row in manager.table("pbxCertificateTable")}


def test_the_disk_alarm_shows_everywhere(make_broker, make_agent, receiver):
    agent = make_agent(make_broker(config='[limits]\nmin_free_disk = "900TiB"'), snmp=receiver.target)
    raised = receiver.wait_for("pbxAlarmRaised")
    assert raised["pbxAlarmName"] == "disk" and raised["pbxAlarmDetail"]
    congested = 4
    assert agent.manager.get(".1.3.6.1.2.1.27.1.1.6.1") == congested
    assert "\nrabbitmq_alarms_free_disk_space_watermark 1\n" in agent.fetch("/metrics").text
    assert agent.fetch("/readyz", None).json == {"status": "ok", "alarms": ["disk"]}


def test_damage_is_told_by_a_trap_and_in_the_metrics(make_broker, make_agent, receiver):
    broker = damage.damaged_broker(make_broker)
    agent = make_agent(broker, snmp=receiver.target)
    assert broker.ctl("store", "scrub", check=False).returncode == 1
    raised = receiver.wait_for("pbxAlarmRaised")
    assert raised["pbxAlarmName"] == "store_damaged" and "is damaged at offset" in raised["pbxAlarmDetail"]
    wait_until(lambda: "\npillarbox_store_damaged_files_total 1\n" in agent.fetch("/metrics").text, "the metric")
