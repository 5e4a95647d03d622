"""`pillarctl system password`, and the serial console that asks for it."""

from box import BOOT_TIMEOUT


def answer_to(box, action, expected):
    mark = len(box.console())
    action()
    box.wait_for_console(expected, BOOT_TIMEOUT, mark)


def test_a_password_set_over_ssh_opens_the_console_until_it_is_removed(box):
    command = "pillarctl system password"
    assert "characters" in box.refusal(command, stdin="short\n")
    box.refusal(command, user="monitor", stdin="correct horse\n")

    answer_to(box, lambda: box.try_ssh(command, "admin", "correct horse\r\n").check_returncode(), "Password for admin")
    answer_to(box, lambda: box.type("wrong horse\n"), "that is not the password")
    answer_to(box, lambda: box.type("correct horse\n"), r"admin@pillarbox:~\$")
    answer_to(box, lambda: box.type(f"{command} --remove; exit\n"), "Log in over SSH")
    assert "horse" not in box.console() + box.ssh("journalctl")
