import os
import subprocess

import pytest
from support.system import ROOT

# `make test-appliance` runs these.
collect_ignore = ["slow"]


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    output = tmp_path_factory.mktemp("deb")
    subprocess.run([ROOT / "packaging/build"], env=os.environ | {"OUTPUT": str(output)}, check=True)
    [deb] = output.glob("*.deb")
    return deb
