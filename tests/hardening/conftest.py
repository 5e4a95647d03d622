import pytest
from hardening_pki import Pki


@pytest.fixture
def pki(tmp_path):
    return Pki(tmp_path)
