# shellcheck shell=bash
export PATH=/usr/bin:/usr/sbin EDITOR=nano LANG=C.UTF-8

if [[ $- == *i* ]]; then
    # shellcheck source=/dev/null
    . <(pillarctl completions bash)
    pillarctl system status
    printf '\nTry: pillarctl status, pillarctl doctor, pillarctl top, journalctl -u pillarbox\n\n'
fi
