"""A throwaway certificate authority, made with the `openssl` program."""

import subprocess
from pathlib import Path


class Authority:
    def __init__(self, directory: Path, days: int = 2) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.days = days
        self.ca, self._key = self._make("ca", "-addext", "keyUsage=critical,keyCertSign")

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate and its key, with `name` as the common name. It also serves for localhost."""
        return self._make(
            name,
            *("-CA", str(self.ca), "-CAkey", str(self._key)),
            *("-addext", "basicConstraints=critical,CA:FALSE"),
            *("-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
        )

    def _make(self, name: str, *options: str) -> tuple[Path, Path]:
        certificate, key = self.directory / f"{name}.pem", self.directory / f"{name}.key"
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days {self.days}".split()
        files = ["-out", str(certificate), "-keyout", str(key)]
        subprocess.run([*command, "-subj", f"/CN={name}", *files, *options], check=True, capture_output=True)
        return certificate, key
