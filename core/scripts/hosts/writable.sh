# Is there room in the data folder?
# Uses: prelude
# Replies: ok disk
umask 077
mkdir -p "$data" && dd if=/dev/zero of="$data/doctor.$$" bs=65536 count=1
written=$?
rm -f "$data/doctor.$$"
[ $written = 0 ] || reply disk
reply ok
