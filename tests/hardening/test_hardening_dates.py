"""The broker's own certificates, when the clock was wrong as they were made."""

import shutil
import ssl
import subprocess
from datetime import UTC, datetime

import pytest
from hardening_pki import issue, logs_in, served_name
from support.cluster import Member
from support.system import wait_until

WRONG_DATES = {
    "fast": "-startdate 20900101000000Z -enddate 21100101000000Z",
    "slow": "-startdate 19700102000000Z -enddate 19900101000000Z",
}


def redate(pki, certificate, key, authority, dates):
    """Signs the certificate again, as the authority in that folder would have with a wrong clock."""
    for source, name in [(certificate, "old.pem"), (key, "old.key"), (authority / "ca.key", "own.key")]:
        shutil.copy(source, pki[name])
    shutil.copy(authority / "ca.pem", pki["own.pem"])
    pki["index.txt"].write_text("")
    pki["serial.txt"].write_text(pki.openssl("x509 -noout -serial -in old.pem").removeprefix("serial="))
    pki.openssl("x509 -x509toreq -copy_extensions copy -in old.pem -key old.key -out old.csr")
    pki.openssl(f"ca -config ca.cnf -cert own.pem -keyfile own.key -batch -notext -in old.csr -out new.pem {dates}")
    certificate.write_text(pki["new.pem"].read_text() + key.read_text() * (key == certificate))


def test_what_leaves_the_machine_is_valid_however_fast_its_clock_was(tls_broker, tmp_path):
    (issued, _), _ = issue(tls_broker, tmp_path)
    long_ago = int(datetime(2001, 1, 1, tzinfo=UTC).timestamp())
    verify = ["openssl", "verify", "-attime", str(long_ago), "-CAfile", tls_broker.ca]
    subprocess.run([*verify, tls_broker.admin_certificate[0], issued], check=True)


@pytest.mark.parametrize("clock", WRONG_DATES)
def test_an_authority_with_wrong_dates_is_renewed_and_stays_the_same_authority(tls_broker, pki, clock):
    broker, folder = tls_broker, tls_broker.ca.parent
    (issued, _), earlier = issue(broker, pki["issued"]), shutil.copy(broker.ca, pki["earlier.pem"])
    known = broker.ctl_json("cert", "list")
    broker.stop()
    for name in ("admin", "server", "ca"):
        redate(pki, folder / f"{name}.pem", folder / f"{name}.key", folder, WRONG_DATES[clock])
    broker.start()
    assert (logs_in(broker, broker.admin_certificate), logs_in(broker, issued)) == (True, True)
    assert served_name(broker, earlier) == "Pillarbox broker"
    assert [own["serial"] for own in broker.ctl_json("cert", "list")] == [own["serial"] for own in known]
    assert broker.ctl_json("status")["alarms"] == [] and "give it to clients again" in broker.log


def test_a_running_broker_renews_its_authority(tls_broker, pki):
    folder = tls_broker.ca.parent
    redate(pki, tls_broker.ca, folder / "ca.key", folder, WRONG_DATES["fast"])
    wait_until(lambda: "give it to clients again" in tls_broker.log, "the renewal", 30)
    assert logs_in(tls_broker, tls_broker.admin_certificate) is True


def test_the_doctor_finds_a_certificate_that_is_not_valid_yet(make_broker, pki):
    certificate, key = pki.issue("early", "server", by="root", options=WRONG_DATES["fast"])
    broker = make_broker(tls=True, config=f'[tls]\ncertificate = "{certificate}"\nkey = "{key}"')
    with pytest.raises(ssl.SSLError, match="not yet valid"):
        served_name(broker, pki["root.pem"])
    found = broker.ctl("doctor", check=False)
    assert found.returncode == 1 and "not valid before Jan 1 00:00:00 2090" in " ".join(found.stdout.split())


def test_members_know_each_other_whatever_the_dates_of_their_certificates(make_broker, pki):
    a, b = members = [Member(make_broker(start=False).directory) for _ in WRONG_DATES]
    with a, b:
        a.ctl("cluster", "init", "--name", "a", "--address", a.address)
        token = a.ctl("cluster", "invite").stdout
        b.ctl("cluster", "join", "--name", "b", "--address", b.address, "--token-stdin", stdin=token)
        wait_until(lambda: b.cluster()["role"] == "standby", "the standby", 60)
        for member, dates in zip(members, WRONG_DATES.values(), strict=True):
            member.kill()
            folder = member.data_dir / "cluster"
            redate(pki, folder / "member.pem", folder / "member.pem", folder, dates)
        for member in members:
            member.start()
        wait_until(lambda: a.cluster().get("copies") == 2, "the members to meet", 30)
