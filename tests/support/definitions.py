"""Definitions files in RabbitMQ's export format."""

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
