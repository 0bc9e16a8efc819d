# shellcheck shell=sh
# Waits for its input to close, which happens only when its parent is dead, and then ends what the parent left.
# $1 marks a child's descendants, and the child's process group is the one line of input. $2 is run last.
trap '' HUP INT TERM
read -r group
read -r _

marked() { grep -l -s -F -e "$1" /proc/[0-9]*/environ | cut -d/ -f3; }

# The group, the processes in $1, and the descendants of both.
family() {
  ps -A -o pid= -o ppid= -o pgid= | awk -v group="$group" -v known=" $(echo "$1" | tr '\n' ' ') " '
    { parent[$1] = $2; if ($3 == group || index(known, " " $1 " ")) kin[$1] = 1 }
    END {
      do { grew = 0; for (id in parent) if (!(id in kin) && (parent[id] in kin)) kin[id] = grew = 1 } while (grew)
      for (id in kin) print id
    }'
}

if [ -n "$1" ]; then
  members=
  for signal in TERM KILL KILL; do
    members="$members $(marked "$1")"
    members="$members $(family "$members")"
    for target in ${group:+"-$group"} $members; do kill -s "$signal" -- "$target"; done
    [ "$signal" = KILL ] || sleep 1
  done
fi
eval "$2"
