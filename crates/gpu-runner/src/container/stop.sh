# shellcheck shell=sh
# Runs inside a container. Ends each process whose environment holds $1, and any group that one of them leads:
# TERM first, and KILL after $2 seconds.
marked() { grep -l -s -F -e "$1" /proc/[0-9]*/environ | cut -d/ -f3; }
send() { for pid in $2; do kill -s "$1" -- "-$pid" || kill -s "$1" "$pid"; done 2>/dev/null; }
first=$(marked "$1")
[ -n "$first" ] || exit 0
send TERM "$first"
left=$(($2 * 5))
while [ "$left" -gt 0 ] && [ -n "$(marked "$1")" ]; do
  sleep 0.2
  left=$((left - 1))
done
for pid in $first; do kill -s KILL -- "-$pid"; done 2>/dev/null
send KILL "$(marked "$1")"
exit 0
