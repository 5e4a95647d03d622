"""The metrics that RabbitMQ's alerts and dashboards read, and our own rules and dashboard."""

import json
import subprocess
from collections import Counter

import pytest
from support.definitions import PASSWORD, USER
from support.pika_helpers import connect, publish, sync
from support.system import HOST, ROOT, accepts, free_port, wait_until

pytestmark = pytest.mark.timeout(400)
SHIPPED = ROOT / "mgmt/prometheus"

GLOBAL = "received received_confirm routed confirmed unroutable_dropped unroutable_returned delivered redelivered \
    delivered_consume_auto_ack delivered_consume_manual_ack delivered_get_auto_ack delivered_get_manual_ack get_empty \
    acknowledged"
COUNTERS = [
    *(f"rabbitmq_global_messages_{name}_total" for name in GLOBAL.split()),
    *(f"rabbitmq_channel_messages_unroutable_{fate}_total" for fate in ("dropped", "returned")),
    *(f"rabbitmq_queues_{change}_total" for change in ("declared", "created", "deleted")),
    *(f"rabbitmq_message_size_bytes_{part}" for part in ("count", "sum")),
    "rabbitmq_channels_opened_total",
    "rabbitmq_channels_closed_total",
    "rabbitmq_global_publishers",
    "rabbitmq_global_consumers",
]
GAUGES = "process_open_fds process_max_fds erlang_uptime_seconds build_info alarms_file_descriptor_limit"


def totals(site):
    sums = Counter()
    for series, value in site.scrape("/metrics").items():
        name, _, labels = series.partition("{")
        bound = labels.partition('le="')[2].partition('"')[0]
        sums[(name, float(bound)) if name == "rabbitmq_message_size_bytes_bucket" else name] += value
    return sums


def work(connection, name):
    plain, confirming = connection.channel(), connection.channel()
    confirming.confirm_delivery()
    for queue in (name, name, f"{name}-brief"):
        plain.queue_declare(queue, durable=True)
    plain.queue_delete(f"{name}-brief")
    plain.basic_get(name)
    with connection.channel() as careless:
        careless.basic_publish("", "nowhere", b"dropped")
        careless.basic_publish("", "nowhere", b"returned", mandatory=True)
        sync(careless)
    publish(confirming, name, *("x" * size for size in (0, 100, 101, 1000, 5000, 200_000)))
    plain.basic_get(name, auto_ack=True)
    plain.basic_nack(plain.basic_get(name)[0].delivery_tag)
    plain.basic_qos(prefetch_count=1)
    next(plain.consume(name))
    plain.basic_ack(0, multiple=True)
    next(plain.consume(name))
    with connection.channel() as eager:
        for _ in zip(range(3), eager.consume(name, auto_ack=True), strict=False):
            pass


def test_the_same_work_counts_the_same(ours, theirs, name):
    def change(site, before):
        now = totals(site)
        buckets = [("rabbitmq_message_size_bytes_bucket", bound) for bound in (1e2, 1e3, 1e4, 1e5, 1e6, 5e7, 1e8)]
        return {name: now[name] - before[name] for name in [*COUNTERS, *buckets]}

    before = [totals(site) for site in (ours, theirs)]
    with connect(ours.server) as own, connect(theirs.server) as other:
        work(own, name), work(other, name)
        try:
            wait_until(lambda: change(ours, before[0]) == change(theirs, before[1]), pause=0.5)
        except TimeoutError:
            assert change(ours, before[0]) == change(theirs, before[1])
        assert all(change(ours, before[0]).values())
    assert {f"rabbitmq_{name}" for name in GAUGES.split()} <= set(totals(ours)) & set(totals(theirs))


def test_the_detailed_metrics_of_a_vhosts_queues(site, vhost):
    site.api.do("PUT", f"queues/{vhost}/idle", {"durable": True})
    site.api.do("PUT", f"queues/%2F/{vhost}", {"durable": True})
    with connect(site.server, vhost=vhost) as connection:
        publish(connection.channel(), "idle", "a", "b")
    labels = f'{{vhost="{vhost}",queue="idle"}}'
    expected = {f"rabbitmq_detailed_queue_messages{labels}": 2, f"rabbitmq_detailed_queue_consumers{labels}": 0}
    path = f"/metrics/detailed?family=queue_coarse_metrics&family=queue_metrics&vhost={vhost}"
    wait_until(lambda: expected.items() <= site.scrape(path).items(), "the queue's figures", pause=0.2)
    series = site.scrape(path)
    assert not any('vhost="/"' in own or "connections" in own for own in series)
    assert any(own.startswith("rabbitmq_identity_info") and '"detailed"' in own for own in series)
    assert not any("detailed_queue" in own for own in site.scrape("/metrics/detailed"))
    assert site.scrape("/metrics/per-object")[f"rabbitmq_queue_messages{labels}"] == 2


def test_each_of_our_alerts_fires_when_it_should():
    rules = SHIPPED / "alerts.yml"
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/migration/alerts_test.yml"], check=True)
    alerts = [line.split(": ")[1] for line in rules.read_text().splitlines() if "- alert:" in line]
    assert [name for name in alerts if name not in (ROOT / "tests/migration/alerts_test.yml").read_text()] == []


def test_every_panel_of_our_dashboard_has_figures(ours, tmp_path):
    shovel = {"src-uri": "amqp://", "src-queue": "a", "dest-uri": "amqp://", "dest-queue": "b"}
    ours.api.do("PUT", "parameters/shovel/%2F/link", {"value": shovel})
    served = ours.api.session.get(f"{ours.api.url}/prometheus/dashboard.json").json()
    assert served == json.loads((SHIPPED / "dashboard.json").read_text())
    job = {"job_name": "pillarbox", "static_configs": [{"targets": [f"{HOST}:{ours.metrics_port}"]}]}
    job |= {"scrape_interval": "1s", "basic_auth": {"username": USER, "password": PASSWORD}}
    (tmp_path / "config.yml").write_text(json.dumps({"scrape_configs": [job]}))
    port = free_port()
    options = [f"--config.file={tmp_path}/config.yml", f"--storage.tsdb.path={tmp_path}/data"]
    with subprocess.Popen(["prometheus", *options, f"--web.listen-address={HOST}:{port}"]) as prometheus:

        def has_figures(expression):
            query = expression.replace("$instance", ".+").replace("$__rate_interval", "1m")
            reply = ours.api.session.get(f"http://{HOST}:{port}/api/v1/query", params={"query": query})
            return reply.ok and reply.json()["data"]["result"]

        try:
            wait_until(lambda: accepts(port), "Prometheus")
            wait_until(lambda: has_figures("rate(pillarbox_link_messages_forwarded_total[1m])"), "two scrapes", 60, 0.5)
            targets = [(panel["title"], target["expr"]) for panel in served["panels"] for target in panel["targets"]]
            assert [title for title, expression in targets if not has_figures(expression)] == [
                "Members behind the active"
            ]
        finally:
            prometheus.terminate()
