# Is there room in the data folder, and can a program in it run?
# Uses: shell/prelude
# Replies: ok noexec disk
umask 077
trial=$data/doctor.$$
trap 'rm -f "$trial"' EXIT
mkdir -p "$data" && dd if=/dev/zero of="$trial" bs=65536 count=1 || reply disk
echo '#!/bin/sh' >"$trial" && chmod 700 "$trial" && "$trial" || reply noexec
reply ok
