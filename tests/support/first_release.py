"""The first release, `5ee5ac2`, built from the repository's history."""

import subprocess

from support.system import ROOT

HOME = ROOT / ".tools/first-release"


def programs():
    """Gives what `Broker.program` takes."""
    subprocess.run([ROOT / "scripts/build-first-release", "programs"], check=True)
    return (HOME / "bin").joinpath


def image():
    """The directory with its image, which trusts the key that signs ours."""
    subprocess.run([ROOT / "scripts/build-first-release", "image"], check=True)
    return HOME / "output"
