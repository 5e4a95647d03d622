# shellcheck shell=bash
# Shared by the project's scripts. Source it; it moves to the top of the repository.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
# Debian keeps the disk tools out of an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin:$HOME/.cargo/bin

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# as_root WHY COMMAND...
as_root() {
    local why=$1
    shift
    if [ "$(id -u)" = 0 ]; then
        "$@"
        return
    fi
    command -v sudo >/dev/null || die "$why needs root, and sudo is not installed"
    [ -n "${has_used_sudo:-}" ] || say "$why needs root: using sudo"
    has_used_sudo=1
    sudo --preserve-env=http_proxy,https_proxy,no_proxy -- "$@"
}

# Prints a list file without its comments, blank lines and carriage returns.
list_entries() { sed -e 's/\r$//' -e 's/[[:space:]]*#.*//' -e '/^[[:space:]]*$/d' "$@"; }

# debian_mirror LABEL: where the host's apt gets "Debian" or "Debian-Security" from, if it does.
debian_mirror() {
    command -v apt-get >/dev/null || return 0
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}
