"""Definitions files in RabbitMQ's export format."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

USER = "app"
PASSWORD = "app-password"

Definitions = dict[str, list[dict[str, Any]]]


def user(name: str, password: str, tags: Sequence[str] = ()) -> dict[str, Any]:
    return {"name": name, "password": password, "tags": list(tags)}


def permission(
    name: str, vhost: str = "/", configure: str = ".*", write: str = ".*", read: str = ".*"
) -> dict[str, Any]:
    return {"user": name, "vhost": vhost, "configure": configure, "write": write, "read": read}


def standard(*extra: Definitions | None, vhosts: Sequence[str] = ("/",)) -> Definitions:
    """The user `app`, who may do everything in each of `vhosts`, and then the entries of `extra`."""
    definitions: Definitions = {
        "vhosts": [{"name": vhost} for vhost in vhosts],
        "users": [user(USER, PASSWORD, ["administrator"])],
        "permissions": [permission(USER, vhost) for vhost in vhosts],
    }
    for more in extra:
        for section, entries in (more or {}).items():
            definitions.setdefault(section, []).extend(entries)
    return definitions


def hashed_user(algorithm: str) -> dict[str, Any]:
    """A user named after `algorithm`, whose password is stored as RabbitMQ exports it."""
    salt = b"\x90\x8d\xc6\x0a"
    password_hash = base64.b64encode(salt + hashlib.new(algorithm, salt + PASSWORD.encode()).digest()).decode()
    hashing = f"rabbit_password_hashing_{algorithm}"
    return {"name": algorithm, "password_hash": password_hash, "hashing_algorithm": hashing, "tags": []}


def policy(name: str, definition: dict[str, Any], apply_to: str = "queues", priority: int = 0) -> dict[str, Any]:
    """It applies to what starts with `name`."""
    scope = {"vhost": "/", "pattern": f"^{name}", "apply-to": apply_to, "priority": priority}
    return {"name": name, "definition": definition, **scope}


HASHES = ("md5", "sha256", "sha512")

# Users with fewer rights than `app`, and policies, for the brokers that tests share.
RESTRICTED: Definitions = {
    "users": [user("limited", PASSWORD), user("impersonator", PASSWORD, ["impersonator"]), *map(hashed_user, HASHES)],
    "permissions": [
        permission("limited", configure="^own", write=r"^own|^write|^amq\.topic$", read=r"^own|^read|^amq\.topic$"),
        *map(permission, ("impersonator", *HASHES)),
    ],
    "topic_permissions": [
        {"user": "limited", "vhost": "/", "exchange": "amq.topic", "write": r"^{username}\.", "read": r"^news\."}
    ],
    "policies": [
        policy("capped", {"max-length": 2}),
        policy("capped-more", {"max-length": 1}, priority=5),
        policy("caught", {"alternate-exchange": "amq.fanout"}, "exchanges"),
    ],
}
