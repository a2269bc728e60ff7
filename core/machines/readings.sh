# Prints lines of `load`, `cores`, `memory` (KiB, total then available), `gpu` and `holder` (session, pid, MiB).
# Uses: shell/prelude
# Replies: ok
export LC_ALL=C
begin_reply ok
echo cores "$(getconf _NPROCESSORS_ONLN 2>/dev/null || nproc)"
if [ -r /proc/loadavg ]; then
    read -r load _ </proc/loadavg
    echo load "$load"
    awk '/^MemTotal:/ { total = $2 } /^MemAvailable:/ { print "memory", total, $2 }' /proc/meminfo
else
    PATH=$PATH:/usr/sbin
    sysctl -n vm.loadavg | awk '{ print "load", $2 }'
    vm_stat | awk -v total="$(sysctl -n hw.memsize)" '/page size of/ { page = $8 }
        /^Pages (free|inactive|speculative):/ { pages += $3 }
        END { printf "memory %d %d\n", total / 1024, pages * page / 1024 }'
fi

# session_of PID. A process that sets its own title overwrites its environment, so its ancestors are asked too.
session_of() {
    up=$1
    while [ "$up" -gt 1 ]; do
        tr '\0' '\n' <"/proc/$up/environ" | grep -x 'AF_SESSION_ID=......' && return
        read -r fields <"/proc/$up/stat" || return
        fields=${fields##*) ? }
        up=${fields%% *}
    done
} 2>/dev/null

# With a failed card nvidia-smi can hang, and each poll would add another.
smi() { timeout -s KILL 4 nvidia-smi "$1" --format=csv,noheader,nounits; }

PATH=$PATH:/usr/local/nvidia/bin:/usr/lib/wsl/lib
command -v nvidia-smi >/dev/null || exit 0
smi --query-gpu=index,utilization.gpu,memory.used,memory.total,name | sed 's/^/gpu /'
smi --query-compute-apps=pid,used_memory | while IFS=', ' read -r pid memory; do
    owner=$(session_of "$pid")
    [ -z "$owner" ] || echo holder "${owner#*=}" "$pid" "$memory"
done
