"""HTTP itself: connections, framing, logins, origins and limits."""

import http.client
import json
import re
import socket

import pytest
from support.definitions import PASSWORD
from support.http_api import Api, basic
from support.system import HOST

LOGIN = f"Host: h\r\nAuthorization: {basic()}\r\n"


def converse(broker, text, half_close=True):
    """Sends it all at once, and gives all that comes back."""
    with socket.create_connection((HOST, broker.ports["both"]), timeout=20) as client:
        client.sendall(text.encode())
        if half_close:
            client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read().decode()


def statuses(text):
    return [int(code) for code in re.findall(r"^HTTP/1\.1 (\d+)", text, re.MULTILINE)]


def test_pipelined_requests_are_answered_in_order(site, api, queue):
    post = f"POST /queues/{queue} HTTP/1.1\r\n{LOGIN}"
    requests = [
        f"{post}Content-Length: 1\r\n\r\na",
        f"POST /nowhere HTTP/1.1\r\n{LOGIN}Content-Length: 7\r\n\r\nPOST / ",
        f"{post}Transfer-Encoding: chunked\r\n\r\n1;x=y\r\nb\r\n2\r\ncd\r\n0\r\nTrailer: t\r\n\r\n",
        f"GET /queues/{queue} HTTP/1.1\r\n{LOGIN}\r\n",
        f"POST /queues/{queue} HTTP/1.0\r\n{LOGIN}Content-Length: 1\r\n\r\ne",
        f"{post}Content-Length: 6\r\n\r\nunread",
    ]
    assert statuses(converse(site, "".join(requests))) == [200, 404, 200, 405, 200]
    assert api.take(queue) == ["a", "bcd", "e"]


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ("Content-Length: 1\r\nContent-Length: 1\r\n\r\na", 400),
        ("Content-Length: +1\r\n\r\na", 400),
        ("Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: chunked\r\n\r\n1\na\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n", 400),
        ("Transfer-Encoding: chunked\r\n\r\n200001\r\n" + "x" * 0x200001 + "\r\n0\r\n\r\n", 413),
        ("Content-Length: 2097153\r\nExpect: 100-continue\r\n\r\n", 413),
        ("Bad Name: x\r\n\r\n", 400),
        ("A: b\r\n" * 101 + "\r\n", 431),
        ("A: " + "b" * 33_000 + "\r\n\r\n", 431),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_request_whose_end_is_in_doubt_ends_the_connection(site, api, queue, rest, status):
    assert statuses(converse(site, f"POST /queues/{queue} HTTP/1.1\r\n{LOGIN}{rest}", half_close=False)) == [status]
    assert api.take(queue) == []


def test_half_a_body_is_not_published(site, api, queue):
    assert converse(site, f"POST /queues/{queue} HTTP/1.1\r\n{LOGIN}Content-Length: 2\r\n\r\na") == ""
    assert api.take(queue) == []


def test_an_unfinished_head_runs_out_of_time(make_broker):
    broker = make_broker(config='[limits]\nhandshake_timeout = "1s"')
    assert statuses(converse(broker, "POST /batch HTTP/1.1\r\nHo", half_close=False)) == [408]


def test_each_request_on_a_connection_has_its_own_login(site, name):
    site.ctl("user", "add", name, "--password-stdin", stdin=PASSWORD)
    site.ctl("permission", "set", name, "", ".*", "")
    connection = http.client.HTTPConnection(HOST, site.ports["both"], timeout=20)

    def status(*login):
        connection.request("POST", "/exchanges/amq.direct", "x", {"Authorization": basic(*login)} if login else {})
        response = connection.getresponse()
        assert (response.status == 401) == ("WWW-Authenticate" in response.headers) and json.load(response)
        return response.status

    assert status(name) == 200
    first = connection.sock
    assert [status(), status("limited"), status(name)] == [401, 403, 200] and connection.sock is first
    site.ctl("user", "set-password", name, "--password-stdin", stdin="changed")
    assert (status(name), connection.sock) == (401, None)
    assert status(name, "changed") == 200
    assert PASSWORD not in site.log


def test_a_listeners_text_user_is_not_lent_to_http(make_broker):
    anonymous = Api(make_broker(listener_config='text_user = "app"'))
    anonymous.headers = {}
    assert anonymous.refusal("/exchanges/amq.direct", "x") == (401, "unauthorized")


def test_only_listed_origins_are_served(api, queue):
    for headers in ({"Origin": "https://app.example.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        reply = api.request("POST", f"/queues/{queue}", "foreign", headers)
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (403, None)
    reply = api.request("POST", f"/queues/{queue}", "own", {"Origin": "https://app.example"})
    assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"
    assert api.take(queue) == ["own"]


def test_a_misspelt_parameter_is_refused(api, queue):
    assert "`wiat`" in api.request("POST", f"/queues/{queue}/fetch", wiat=5).json["reason"]
    assert "in the URL" in api.request("POST", f"/queues/{queue}/fetch", '{"wait": 5}').json["reason"]
