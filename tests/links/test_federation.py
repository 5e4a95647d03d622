import itertools
import json
import os
import random
import threading

import pika
import pytest
from links.sites import federate, links, open_channel, queue_names, set_link, subscribe, through, wait_for
from support.definitions import USER
from support.pika_helpers import Consumer, connect, drain, get, publish, ready
from support.system import wait_until

TOPIC = "amq.topic"


@pytest.fixture
def make_sites(make_broker, make_proxy):
    """Each pair of letters is a site and its upstream. Gives the brokers, and the proxies by pair."""

    def make(pairs, **fields):
        sites = {name: make_broker(definitions=federate(TOPIC)) for name in sorted(set("".join(pairs)))}
        proxies = {pair: make_proxy(sites[pair[1]], "consumer") for pair in pairs}
        for (site, upstream), proxy in proxies.items():
            uri = through(proxy, sites[upstream], "consumer")
            set_link(sites[site], "upstream", upstream, uri=uri, reconnect_delay=1, **fields)
        for site, upstream in pairs:
            wait_for(sites[site], upstream, state="running")
        return sites, proxies

    return make


def settle(sites):
    """Waits until no message is on its way."""

    def counts():
        queues = [queue for site in sites.values() for queue in site.ctl_json("queue", "list")]
        own = [queue for queue in queues if queue["name"].startswith("federation: ")]
        return not any(queue["ready"] + queue["unacknowledged"] for queue in own) and [q["published"] for q in own]

    wait_until(lambda: (before := counts()) and before == counts(), "the links to empty", 60)


def test_a_binding_stretches_along_a_chain_and_only_what_it_matches_crosses_once(make_sites):
    sites, _ = make_sites(["ba", "cb"], max_hops=2)
    a, c = open_channel(sites["a"]), open_channel(sites["c"])
    for queue in ("one", "two"):
        subscribe(c, queue, TOPIC, "price.*")
    subscribe(c, "large", TOPIC, "trade.#", **{"x-selector": "size > 100"})
    wait_for(sites["b"], "a", bindings=2)

    publish(a, "news.today", "unwanted", exchange=TOPIC)
    publish(a, "trade.x", "small", exchange=TOPIC, headers={"size": 5})
    publish(a, "trade.x", "large", exchange=TOPIC, headers={"size": 500})
    publish(a, "news.copy", "copied", exchange=TOPIC, headers={"CC": ["price.y"]})
    publish(a, "price.x", "wanted", exchange=TOPIC, user_id=USER, message_id="7")
    settle(sites)
    assert (drain(c, "one"), drain(c, "large")) == (["copied", "wanted"], ["large"])
    method, properties, _ = [get(c, "two", True) for _ in range(2)][1]
    assert (method.exchange, method.routing_key, properties.message_id) == (TOPIC, "price.x", "7")
    assert properties.user_id is None and properties.headers["x-federation-hops"] == 2
    assert [links(sites[site])[upstream]["forwarded"] for site, upstream in ("ba", "cb")] == [3, 3]

    for queue in ("one", "two", "large"):
        c.queue_delete(queue)
    wait_for(sites["b"], "a", bindings=0)
    sites["c"].ctl("--yes", "link", "delete", "b")
    wait_until(lambda: not queue_names(sites["b"]), "the link's queue to go")
    assert not [own for own in sites["b"].ctl_json("exchange", "list") if own["name"].startswith("federation")]


@pytest.mark.parametrize(
    "pairs, max_hops",
    [
        ("ab ba ac ca bc cb", 1),
        ("ab ba ac ca bc cb", 3),
        ("ab bc ca", 5),
        ("ab ba bc cb cd dc da ad", 2),
    ],
)
def test_in_a_mesh_every_site_gets_each_message_once_and_no_binding_echoes(make_sites, pairs, max_hops):
    sites, _ = make_sites(pairs.split(), max_hops=max_hops)
    channels = {name: open_channel(site) for name, site in sites.items()}

    def bindings():
        return [link["bindings"] for site in sites.values() for link in links(site).values()]

    for channel in channels.values():
        subscribe(channel, "all", TOPIC, "#")
    wait_until(lambda: set(bindings()) == {1}, "one binding on each link")
    sent = []
    for name, channel in channels.items():
        bodies = [f"{name}{number}" for number in range(20)] + ["the same"] * 5
        publish(channel, "key", *bodies, exchange=TOPIC)
        sent += bodies
    settle(sites)
    for channel in channels.values():
        assert sorted(drain(channel, "all")) == sorted(sent)
    if max_hops == 1:
        crossed = {link["forwarded"] + link["skipped"] for site in sites.values() for link in links(site).values()}
        assert crossed == {25}

    for channel in channels.values():
        channel.queue_delete("all")
    wait_until(lambda: not any(bindings()), "the bindings to go")


def test_a_copy_that_comes_late_by_a_shorter_path_still_goes_further(make_sites):
    sites, proxies = make_sites(["ba", "ca", "cb", "dc"], max_hops=2)
    a, c, d = (open_channel(sites[name]) for name in "acd")
    for channel in (c, d):
        subscribe(channel, "all", TOPIC, "#")
    for site, upstream in proxies:
        wait_for(sites[site], upstream, bindings=1)
    proxies["ca"].cut()
    publish(a, "key", "hello", exchange=TOPIC)
    assert get(c, "all", True).properties.headers["x-federation-hops"] == 2
    proxies["ca"].mend()
    settle(sites)
    assert (drain(c, "all"), drain(d, "all")) == ([], ["hello"])


def test_bindings_that_changed_while_the_link_was_down_are_put_right(make_sites):
    sites, proxies = make_sites(["ba"])
    a, b = open_channel(sites["a"]), open_channel(sites["b"])
    for key in ("old", "kept"):
        subscribe(b, "all", TOPIC, key)
    wait_for(sites["b"], "a", bindings=2)
    proxies["ba"].cut()
    wait_for(sites["b"], "a", state="down")
    b.queue_unbind("all", TOPIC, "old")
    b.queue_bind("all", TOPIC, "new")
    publish(a, "kept", "while down", exchange=TOPIC, delivery_mode=2)
    for site in sites.values():
        site.restart(kill=True)
    proxies["ba"].mend()
    wait_for(sites["b"], "a", state="running")
    a, b = open_channel(sites["a"]), open_channel(sites["b"])
    for key in ("old", "kept", "new"):
        publish(a, key, key, exchange=TOPIC)
    settle(sites)
    assert drain(b, "all") == ["while down", "kept", "new"]
    assert links(sites["b"])["a"]["forwarded"] == 3


def test_three_brokers_lose_nothing_when_links_are_cut_under_load(make_sites):
    sites, proxies = make_sites(["ba", "cb", "ab", "bc"], max_hops=2, prefetch_count=200)
    for name in "ac":
        subscribe(open_channel(sites[name]), "all", TOPIC, "#")
    for site, upstream in proxies:
        wait_for(sites[site], upstream, bindings=1)
    stop, confirmed = threading.Event(), set()

    def produce(name):
        channel = connect(sites[name]).channel()
        channel.tx_select()
        for batch in itertools.takewhile(lambda _: not stop.wait(0.02), itertools.count()):
            bodies = [f"{name} {batch} {number}" for number in range(25)]
            publish(channel, "key", *bodies, exchange=TOPIC, delivery_mode=2)
            channel.tx_commit()
            confirmed.update(bodies)

    def wait_for_more_load():
        before = len(confirmed)
        wait_until(lambda: len(confirmed) >= before + 150, "more confirms")

    producers = [threading.Thread(target=produce, args=(name,)) for name in "ac"]
    for producer in producers:
        producer.start()
    try:
        chance = random.Random(1)
        for cut in range(int(os.environ.get("PILLARBOX_LINK_CUTS", "8"))):
            (site, upstream), proxy = chance.choice(sorted(proxies.items()))
            wait_for(sites[site], upstream, state="running")
            # What is sent from here on never arrives, so the cut always finds messages or answers on their way.
            proxy.flowing.clear()
            wait_for_more_load()
            proxy.cut()
            if cut % 4 == 3:
                sites["b"].restart(kill=True)
            proxy.mend()
            wait_for_more_load()
    finally:
        stop.set()
        for producer in producers:
            producer.join()
    settle(sites)
    for name in "ac":
        channel = open_channel(sites[name])
        count = ready(channel, "all")
        assert set(Consumer(channel, "all", auto_ack=True).wait(count)) == confirmed


def test_headers_bindings_stretch_between_vhosts_and_a_random_exchange_says_why_not(make_broker):
    definitions = federate("(amq.headers|dice)")
    definitions["exchanges"] = [{"vhost": "/", "name": "dice", "type": "x-random", "durable": True}]
    broker = make_broker(vhosts=("/", "far"), definitions=definitions)
    here, far = open_channel(broker), connect(broker, vhost="far").channel()
    subscribe(here, "plain", "amq.headers", colour="red")
    subscribe(here, "with-x", "amq.headers", **{"x-match": "all-with-x", "x-shape": "round"})
    set_link(broker, "upstream", "far", uri="amqp:///far")

    def states():
        return {link["destination"]["exchange"]: link for link in broker.ctl_json("link", "list")}

    wait_until(lambda: [link["state"] for link in states().values()] == ["running", "down"], "both links")
    assert "federate its queues" in states()["dice"]["problem"]
    for headers in ({"colour": "blue"}, {"colour": "red"}, {"x-shape": "round"}):
        far.basic_publish("amq.headers", "", str(headers), pika.BasicProperties(headers=headers))
    assert b"red" in get(here, "plain").body and b"round" in get(here, "with-x").body
    wait_until(lambda: states()["amq.headers"]["forwarded"] == 2, "two messages")


def test_a_work_queue_is_shared_only_with_idle_consumers(make_broker):
    a, b = (make_broker(definitions=federate("jobs", "queues")) for _ in range(2))
    at_a, at_b = open_channel(a), open_channel(b)
    for site, channel, other in ((a, at_a, b), (b, at_b, a)):
        channel.queue_declare("jobs", durable=True)
        set_link(site, "upstream", "other", uri=other.url("consumer"))
        wait_for(site, "other", state="running")
    jobs = [str(number) for number in range(40)]
    publish(at_a, "jobs", *jobs, delivery_mode=2)
    assert (ready(at_a, "jobs"), ready(at_b, "jobs")) == (40, 0)

    at_b.basic_qos(prefetch_count=2)
    worker = Consumer(at_b, "jobs")
    assert worker.wait(2) == jobs[:2]
    wait_until(lambda: not a.ctl_json("queue", "list")[0]["unacknowledged"], "the link to rest")
    assert ready(at_a, "jobs") >= 36

    for done in range(40):
        worker.wait(done + 1)
        at_b.basic_ack(worker.messages[done].method.delivery_tag)
    assert worker.poll() == jobs

    # With idle workers at both sites, a job stays where it was published.
    local = Consumer(at_a, "jobs", auto_ack=True)
    publish(at_a, "jobs", *jobs)
    assert local.wait(40) == jobs and len(worker.poll()) == 40


def test_a_job_that_comes_back_from_another_site_is_no_duplicate(make_broker):
    a, b = (make_broker(definitions=federate("jobs", "queues")) for _ in range(2))
    at_a, at_b = open_channel(a), open_channel(b)
    for site, channel, other in ((a, at_a, b), (b, at_b, a)):
        channel.queue_declare("jobs", durable=True, arguments={"x-deduplication-window": 600_000})
        set_link(site, "upstream", "other", uri=other.url("consumer"))
        wait_for(site, "other", state="running")
    publish(at_a, "jobs", "job", message_id="1")
    assert Consumer(at_b, "jobs").wait(1) == ["job"]
    at_b.connection.close()
    assert Consumer(at_a, "jobs").wait(1) == ["job"]


def test_an_upstream_that_names_no_vhost_has_its_own_and_a_shovel_has_the_default(make_broker):
    far = make_broker(vhosts=["/", "a team"])
    remote = far.url().removesuffix("/%2F")
    parameters = [
        ("federation-upstream", "here", {"uri": "amqp://", "queue": "other"}),
        ("federation-upstream", "listed", {"uri": [f"{remote}?heartbeat=5"]}),
        ("federation-upstream", "named", {"uri": far.url()}),
        ("federation-upstream", "member", {"uri": far.url()}),
        ("federation-upstream-set", "set", [{"upstream": "member", "uri": f"{remote}/"}]),
        ("shovel", "shovel", {"src-uri": remote, "src-queue": "a", "dest-uri": remote, "dest-queue": "b"}),
    ]
    keys = {"federation-upstream-pattern": "^(here|listed|named|typed)$", "federation-upstream-set": "set"}
    definitions = {
        "queues": [{"vhost": "a team", "name": "jobs"}],
        "policies": [{"vhost": "a team", "name": "federate", "pattern": "^jobs$", "definition": keys}],
        "parameters": [
            {"vhost": "a team", "component": component, "name": name, "value": value}
            for component, name, value in parameters
        ],
    }
    near = make_broker(vhosts=["/", "a team"])
    near.ctl("definitions", "import", "-", stdin=json.dumps(definitions))
    near.ctl("link", "upstream", "typed", "-p", "a team", "uri=-", stdin=remote)
    wanted = dict.fromkeys(["here", "listed", "member", "typed"], "a%20team") | {"named": "%2F", "shovel": "%2F"}
    assert {name: wait_for(near, name, state="running")["source"]["uri"].split("/")[-1] for name in wanted} == wanted
