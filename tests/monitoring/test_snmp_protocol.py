"""The protocol and its security, against Net-SNMP's tools. No broker runs here: the agent must not need one."""

import random
import socket

import pytest
from monitoring.netsnmp import EVERY_USER, USER, User
from support.system import HOST

IF_X_TABLE = ".1.3.6.1.2.1.31.1.1"
USM_STATS = ".1.3.6.1.6.3.15.1.1"
ONCE = ("-r", "0", "-t", "0.3")
# What a manager sends first, to learn the engine's ID.
DISCOVERY = bytes.fromhex(
    "3038 020103 300e 020101 020300ffe3 040104 020103 0410 300e 0400 020100 020100 0400 0400 0400"
    "3011 0400 0400 a00b 020101 020100 020100 3000"
)


@pytest.fixture(scope="module")
def agent(make_module_agent):
    return make_module_agent(users=EVERY_USER, snmp='community = "s3cret"\nlocation = "Rack 7"')


@pytest.mark.parametrize("user", EVERY_USER, ids=lambda user: user.name)
def test_every_algorithm_walks_and_gives_tables(agent, user):
    manager = agent.manager_with(*user.flags)
    walked = manager.variables("snmpwalk", "system")
    assert walked[".1.3.6.1.2.1.1.6.0"] == "STRING: Rack 7"
    assert list(manager.walk("system")) == list(walked)
    assert "PILLARBOX-MIB" in [row["Descr"] for row in manager.table("sysORTable")]


@pytest.mark.parametrize("auth, privacy", [("sha1", "192"), ("sha1", "256"), ("sha224", "256")])
def test_ciscos_way_of_lengthening_a_key_works_too(agent, auth, privacy):
    flags = [f"AES-{privacy}-C" if flag == f"AES-{privacy}" else flag for flag in User(auth, f"aes{privacy}").flags]
    assert agent.manager_with(*flags).get("sysLocation.0") == "Rack 7"


@pytest.mark.parametrize(
    "flags, counter, complaint",
    [
        (["-l", "noAuthNoPriv"], f"{USM_STATS}.1.0", "Unsupported security level"),
        (["-l", "authNoPriv"], f"{USM_STATS}.1.0", "Unsupported security level"),
        (["-u", "nobody"], f"{USM_STATS}.3.0", "Unknown user name"),
        (["-A", "another password"], f"{USM_STATS}.5.0", "Authentication failure"),
        (["-a", "SHA-512"], f"{USM_STATS}.5.0", "Authentication failure"),
        (["-X", "another password"], f"{USM_STATS}.6.0", "Decryption error"),
        (["-n", "elsewhere"], ".1.3.6.1.6.3.12.1.5.0", "Bad context"),
        (["-v2c", "-c", "guess", *ONCE], "snmpInBadCommunityNames.0", "Timeout"),
    ],
)
def test_a_wrong_request_is_refused_and_counted(agent, flags, counter, complaint):
    before = agent.manager.get(counter)
    result = agent.manager.run("snmpget", "sysLocation.0", options=flags, check=False)
    assert complaint in result.stderr and "Rack" not in result.stdout
    assert agent.manager.get(counter) > before


def test_a_manager_with_the_wrong_time_is_told_the_right_one(agent):
    engine_id = agent.manager.get("snmpEngineID.0").removeprefix("Hex-STRING: ").replace(" ", "")
    before = agent.manager.get(f"{USM_STATS}.2.0")
    assert agent.manager_with(*USER.flags, "-e", engine_id, "-Z", "0,9999").get("sysLocation.0") == "Rack 7"
    assert agent.manager.get(f"{USM_STATS}.2.0") == before + 1


def test_version_2c_is_off_without_a_community(make_agent):
    agent = make_agent()
    for community in ("public", ""):
        result = agent.manager_with("-v2c", "-c", community, *ONCE).run("snmpget", "sysName.0", check=False)
        assert "Timeout" in result.stderr
    assert agent.manager.get("snmpInBadCommunityNames.0") == 2


def test_version_1_skips_only_the_64_bit_counters(agent):
    version_1, version_2 = agent.manager_with("-v1", "-c", "s3cret"), agent.manager_with("-v2c", "-c", "s3cret")
    everything = version_2.walk(IF_X_TABLE)
    narrow = [name for name, value in everything.items() if not value.startswith("Counter64")]
    assert narrow != list(everything)
    assert list(version_1.variables("snmpwalk", IF_X_TABLE)) == narrow
    assert "noSuchName" in version_1.run("snmpget", f"{IF_X_TABLE}.1.6.1", check=False).stderr


def test_the_exceptions_differ(agent):
    assert "No Such Object" in agent.manager.get(".1.3.6.1.2.1.1.99.0")
    assert "No Such Instance" in agent.manager.get(".1.3.6.1.2.1.1.1.1")
    assert "No Such Instance" in agent.manager.get(".1.3.6.1.2.1.2.2.1.2.999999")
    assert "No more variables left" in agent.manager.run("snmpgetnext", ".1.3.7").stdout


def test_a_walk_of_everything_rises_and_ends(agent):
    output = agent.manager.run("snmpbulkwalk", ".1", options=["-On", "-Cr100"]).stdout.splitlines()
    names = [[int(arc) for arc in line.split()[0][1:].split(".")] for line in output if line.startswith(".1.3.")]
    assert len(names) > 500 and all(a < b for a, b in zip(names[:-2], names[1:-1], strict=True))
    assert "No more variables left" in output[-1]


def test_a_bulk_reply_that_would_be_too_large_is_shortened(agent):
    assert 100 < len(agent.manager.variables("snmpbulkget", ".1.3", options=["-Cr100000"])) < 1000
    small = agent.manager.variables("snmpbulkget", ".1.3", options=["-Cr100", "--sendMessageMaxSize=484"])
    assert 0 < len(small) < 20


def test_a_set_is_refused(agent):
    for manager in (agent.manager, agent.manager_with("-v2c", "-c", "s3cret")):
        assert "noAccess" in manager.run("snmpset", "sysLocation.0", "s", "moved", check=False).stderr
    assert agent.manager.get("sysLocation.0") == "Rack 7"


def test_malformed_packets_are_counted_and_get_no_reply(agent):
    before = agent.manager.get("snmpInASNParseErrs.0")
    noise = random.Random(161)
    packets = [DISCOVERY[:length] for length in range(len(DISCOVERY))]
    packets += [b"\x30\x80" * 10000, b"\x30\x84\xff\xff\xff\xff", *(noise.randbytes(200) for _ in range(20))]
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.connect((HOST, agent.snmp_port))
        for packet in packets:
            sender.send(packet)
        assert agent.manager.get("snmpInASNParseErrs.0") == before + len(packets)
        with pytest.raises(BlockingIOError):
            sender.recv(2000, socket.MSG_DONTWAIT)


def test_the_engine_keeps_its_id_and_counts_its_boots(make_agent):
    agent = make_agent()
    engine_id = agent.manager.get("snmpEngineID.0")
    assert agent.manager.get("snmpEngineBoots.0") == 1
    agent.kill()
    agent.start()
    assert (agent.manager.get("snmpEngineID.0"), agent.manager.get("snmpEngineBoots.0")) == (engine_id, 2)

    # With the count lost, the old ID would let old messages be replayed.
    (agent.state_dir / "engine.json").write_text("{")
    assert agent.restart().manager.get("snmpEngineID.0") != engine_id


@pytest.mark.parametrize("wildcard", ["0.0.0.0", "[::]"])
def test_a_reply_leaves_from_the_address_that_was_asked(make_agent, wildcard):
    agent = make_agent(host=wildcard, users=())
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.settimeout(10)
        sender.sendto(DISCOVERY, ("127.0.0.2", agent.snmp_port))
        assert sender.recvfrom(2000)[1] == ("127.0.0.2", agent.snmp_port)
