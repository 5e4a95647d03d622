"""Sessions, passes, and the appliance's root helper."""

import base64
import contextlib
import json
import select
import socket
import subprocess
import threading

import pytest
import requests
from api.api_client import getting, message
from monitoring.agent import Agent
from support.definitions import PASSWORD, USER
from support.system import HOST, program, wait_until


def log_in(url, user=USER, password=PASSWORD, verify=True):
    browser = requests.Session()
    browser.trust_env, browser.verify = False, verify
    return browser, browser.post(f"{url}/console/session", json={"user": user, "password": password})


def control(broker, op, args, **more):
    call = json.dumps({"version": 1, "op": op, "args": args, **more}).encode()
    with socket.socket(socket.AF_UNIX) as stream:
        stream.connect(str(broker.control_socket))
        stream.sendall(len(call).to_bytes(4) + call)
        stream.shutdown(socket.SHUT_WR)
        return json.loads(stream.makefile("rb").read()[4:])


def test_a_session_changes_nothing_without_its_token(api):
    browser, reply = log_in(api.url)
    token, address = {"X-CSRF-Token": reply.json()["token"]}, f"{api.url}/api/queues/%2F/q"
    for headers in ({}, {"X-CSRF-Token": "guess"}, {**token, "Sec-Fetch-Site": "same-site"}):
        assert browser.put(address, headers=headers).status_code == 403
    assert browser.get(address).status_code == 404
    assert browser.put(address, headers={**token, "Origin": api.url}).status_code == 201

    stolen = browser.cookies.get_dict()
    assert browser.delete(f"{api.url}/console/session", headers=token).status_code == 204
    ended = browser.get(address, cookies=stolen, headers=token)
    assert ended.status_code == 401 and "WWW-Authenticate" not in ended.headers


def test_another_site_cannot_use_a_password_that_the_browser_remembers(api):
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        assert api.send("POST", "definitions", {}, headers=headers).status_code == 403


def test_the_cookie_and_the_page_are_locked_down(tls_broker, tmp_path):
    agent = Agent(tmp_path, tls_broker, users=())
    try:
        url = f"https://{HOST}:{agent.start().http_port}"
        browser, reply = log_in(url, verify=str(tls_broker.ca))
        name, *attributes = reply.headers["Set-Cookie"].split("; ")
        assert name.startswith("__Host-") and {"HttpOnly", "SameSite=Strict", "Secure"} <= set(attributes)
        policy = browser.get(url).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy
    finally:
        agent.kill()


def test_logins_need_a_tag_and_are_throttled(api, agent):
    assert log_in(api.url, "nobody")[1].status_code == 403
    assert [log_in(api.url, password="wrong-guess")[1].status_code for _ in range(21)] == [401] * 20 + [429]
    assert log_in(api.url)[1].status_code == 429
    assert "wrong-guess" not in agent.log


def test_slow_uploads_hold_up_only_their_own_user(api):
    login = base64.b64encode(f"management:{PASSWORD}".encode()).decode()
    head = f"PUT /api/queues/%2F/q HTTP/1.1\r\nHost: x\r\nAuthorization: Basic {login}\r\nContent-Length: 2\r\n"
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(socket.create_connection((HOST, api.port))) for _ in range(20)]
        for upload in uploads:
            upload.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())

        def have_a_turn():
            return len(select.select(uploads, [], [], 0)[0])

        wait_until(lambda: have_a_turn() >= 8)
        api.do("PUT", "queues/%2F/own", {})
        assert have_a_turn() == 8


def test_a_change_to_a_user_counts_at_once(api):
    browser, _ = log_in(api.url, "monitoring")
    assert api.send("GET", "nodes", user="monitoring").ok and browser.get(f"{api.url}/api/nodes").ok
    api.do("PUT", "users/monitoring", {"tags": "management"})
    assert browser.get(f"{api.url}/api/nodes").status_code == 401
    assert browser.get(f"{api.url}/api/queues").ok
    api.do("PUT", "users/monitoring", {"tags": "monitoring", "password": "new-password"})
    assert browser.get(f"{api.url}/api/queues").status_code == 401
    assert api.send("GET", "queues", user="monitoring").status_code == 401


def test_a_script_goes_on_after_the_broker_restarts(api, broker):
    api.do("PUT", "queues/%2F/q", {"durable": True})
    api.publish("q", "kept", delivery_mode=2)
    assert [queue["name"] for queue in api.get("queues")] == ["q"]
    broker.kill()
    assert api.send("GET", "overview").status_code == 503
    broker.start()
    wait_until(lambda: api.send("GET", "whoami").status_code != 503, "the broker")
    assert [found["payload"] for found in api.do("POST", "queues/%2F/q/get", getting())] == ["kept"]


def test_the_broker_holds_a_pass_to_its_users_rights(api, broker):
    api.do("PUT", "queues/%2F/secret")
    own = {"pass": control(broker, "login.check", {"user": "limited", "password": PASSWORD})["ok"]["pass"]}
    purge = {"vhost": "/", "queue": "secret"}
    for op, args, given in [
        ("user.delete", {"name": USER}, own),
        ("queue.purge", purge, own),
        ("queue.purge", {**purge, "user": USER}, own),
        ("queue.move", {"vhost": "/", "from": "secret", "to": "own", "count": 1}, own),
        ("backup.start", {}, own),
        ("user.delete", {"name": "limited"}, {"pass": own["pass"].replace("limited", USER)}),
    ]:
        assert control(broker, op, args, **given)["error"]["kind"] == "denied", op
    assert f"{USER} (over HTTP) declared queue 'secret'" in broker.log


def test_the_browser_needs_the_permissions_of_a_client(api):
    for queue in ("own", "theirs"):
        api.do("PUT", f"queues/%2F/{queue}")
        api.publish(queue, "hello")
    ids = {"ids": [api.get("pillarbox/queues/%2F/own/messages", user="limited")[0]["id"]]}
    for method, path, body in [
        ("GET", "queues/%2F/theirs/messages", None),
        ("POST", "queues/%2F/theirs/delete", ids),
        ("POST", "queues/%2F/own/move", {**ids, "to": "theirs"}),
        ("POST", "route/other/amq.topic", message("key")),
        ("POST", "certificates/clients", {"user": USER}),
        ("POST", "system/update", {}),
        *(("GET", path, None) for path in ("history", "history/queues/other/q", "status", "certificates", "links")),
    ]:
        assert api.send(method, f"pillarbox/{path}", body, user="limited").status_code == 401, path
    assert api.payloads("own") == api.payloads("theirs") == ["hello"]


@pytest.fixture
def root_socket(agent):
    """Call it with what serves a connection, as systemd would start the helper."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(agent.config_file.with_name("root.sock")))
        listener.listen()

        def once(serve):
            with listener.accept()[0] as stream:
                serve(stream)

        yield lambda serve: threading.Thread(target=once, args=[serve], daemon=True).start()


def test_a_machine_that_is_no_appliance_says_so(api):
    assert api.send("GET", "pillarbox/system").json()["error"] == "no_appliance"


def test_an_update_reaches_the_helper_whole(api, root_socket):
    def serve(stream):
        line, bundle = stream.makefile("rb").read().split(b"\n", 1)
        note = f"{json.loads(line)['action']} of {bundle.count(b'x')} bytes"
        stream.sendall(json.dumps({"Note": note}).encode() + b'\n"Done"\n')

    root_socket(serve)
    assert api.do("POST", "pillarbox/system/update", data=b"x" * 40_000_000) == {"notes": ["update of 40000000 bytes"]}


def test_the_real_helper_asks_the_broker_whose_pass_it_has(api, broker, root_socket):
    def serve(stream):
        subprocess.run([program("pillarbox-system"), "agent-request", broker.control_socket], stdin=stream)

    browser, reply = log_in(api.url, "outsider")
    for reason in ("only on the Pillarbox appliance", "is not an administrator"):
        root_socket(serve)
        # The agent still takes the session for an administrator's the second time.
        refused = browser.post(
            f"{api.url}/api/pillarbox/system/update", b"x" * 2_000_000, headers={"X-CSRF-Token": reply.json()["token"]}
        )
        assert reason in refused.json()["reason"]
        api.do("PUT", "users/outsider", {"tags": "monitoring"})
