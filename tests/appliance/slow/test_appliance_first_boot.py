"""The ways of giving a new box its settings, each on other hardware."""

import os
import subprocess

from box import BOOT_TIMEOUT, ESP_OFFSET, MIB, answers, eventually, nic, put_settings
from vm.guest import CONSUMER, HTTPS, PRODUCER, SSH, Disk


def boot_partition(box):
    return f"{box.disks[0].path}@@{ESP_OFFSET}"


def test_a_file_on_the_boot_partition_keeps_two_networks_apart_on_uefi_nvme_and_e1000e(make_box):
    management, messaging = nic("e1000e"), nic("igb")
    box = make_box("nvme", [management, messaging], uefi=True)
    settings = f"""
hostname = "mq1"
ssh.admin_keys = ["{box.key("admin")}"]

[[interface]]
name = "enp0s10"
roles = ["management"]

[[interface]]
name = "enp0s11"
roles = ["messaging"]
addresses = ["10.0.3.15/24", "2001:db8::15/64"]
"""
    put_settings(boot_partition(box), settings.replace("\n", "\r\n").encode("utf-8-sig"))
    box.boot()
    eventually(lambda: answers(management.ports[HTTPS]))

    status = box.status()
    assert (status["hostname"], status["boot_disk"], status["notices"]) == ("mq1", "/dev/nvme0n1", [])
    assert status["addresses"] == {"enp0s10": ["10.0.2.15"], "enp0s11": ["10.0.3.15", "2001:db8::15"]}
    box.ssh("test -d /sys/firmware/efi")
    for port in (SSH, HTTPS, PRODUCER, CONSUMER):
        for_clients = port in (PRODUCER, CONSUMER)
        assert (answers(management.ports[port]), answers(messaging.ports[port])) == (not for_clients, for_clients)


def test_a_mistake_is_named_and_the_box_stays_reachable_on_sata(make_box):
    box = make_box("sata", [nic("rtl8139")])
    settings = f'hostname = "mq2"\n\ndsn = ["192.0.2.53"]\n[ssh]\nadmin_keys = ["{box.key("admin")}"]\n'
    put_settings(boot_partition(box), settings.encode())
    box.boot()
    assert "settings.toml on the boot partition, line 3: unknown key `dsn`" in box.console()
    assert box.status()["hostname"] == "mq2"
    machine_id = box.ssh("cat /etc/machine-id")

    # Mending the file is enough. The disk has grown meanwhile, too.
    box.stop()
    assert "FAILED" not in box.console()
    put_settings(boot_partition(box), settings.replace("dsn", "dns").encode())
    os.truncate(box.disks[0].path, 8192 * MIB)
    assert box.boot().status()["notices"] == []
    assert "192.0.2.53" in box.ssh("resolvectl dns")
    assert int(box.ssh("df -m --output=size /var").split()[1]) > 6500
    assert box.ssh("cat /etc/machine-id") == machine_id


def test_a_labelled_drive_gives_the_settings_on_sas(make_box):
    box = make_box("sas")
    drive = box.directory / "drive.img"
    subprocess.run(["mkfs.vfat", "-n", "PILLARBOX", "-C", drive, "4096"], check=True)
    put_settings(str(drive), f'hostname = "mq3"\nssh.admin_keys = ["{box.key("admin")}"]'.encode())
    box.disks.append(Disk(drive, "usb"))
    assert box.boot().status()["hostname"] == "mq3"


def test_with_nothing_given_the_console_asks_and_a_factory_reset_asks_again(make_box):
    box = make_box().boot()
    assert "Nobody can log in yet" in box.console()
    box.type(box.key("admin")[:60] + "\n")
    box.wait_for_console("not a whole SSH public key", BOOT_TIMEOUT)
    box.type(box.key("admin") + "\n")
    box.wait_for_console("Log in over SSH", BOOT_TIMEOUT)
    fingerprint = box.status()["ssh_fingerprint"]
    assert fingerprint in box.console()
    assert fingerprint in subprocess.check_output(["ssh-keygen", "-lf", box.directory / "known_hosts"], text=True)
    box.store_backlog()

    assert "Add --yes" in box.refusal("pillarctl system factory-reset")
    box.reboot_by("pillarctl system factory-reset --yes")
    assert "Nobody can log in yet" in box.console()[-300:]
    box.type("correct horse\n")
    box.wait_for_console("The same password again", BOOT_TIMEOUT)
    box.type("correct horse\n")
    box.wait_for_console("Password for admin", BOOT_TIMEOUT)
    box.type("wrong horse\n")
    box.wait_for_console("that is not the password", BOOT_TIMEOUT)
    mark = len(box.console())
    box.type("correct horse\n")
    box.wait_for_console(r"admin@pillarbox:~\$", BOOT_TIMEOUT, mark)
    box.type("pillarctl --json queue list; echo status $?\n")
    box.wait_for_console(r"status \d", BOOT_TIMEOUT, mark)
    session = box.console()[mark:]
    assert "status 0" in session and "backlog" not in session
    assert fingerprint not in session
    assert "horse" not in box.console()
