# shellcheck shell=sh
# Describes the GPUs of the place where it runs, in sections that start with "@".
# $1 is the folder of KFD's nodes and $2 that of the render devices.
show() { [ ! -r "$1" ] || while read -r line || [ -n "$line" ]; do echo "$line"; done <"$1" 2>/dev/null; }
has() { command -v "$1" >/dev/null; }

echo "@host"
uname -n 2>/dev/null
echo "@inherited"
for name in CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL; do
  eval "[ -z \"\${$name+set}\" ] || echo \"$name=\$$name\""
done

for node in "$1"/*; do
  [ -d "$node" ] || continue
  echo "@kfd ${node##*/}"
  show "$node/properties"
  show "$node/mem_banks/0/properties"
done
echo "@render"
for device in "$2"/renderD*; do
  # Opening it is the only test that a device cgroup does not fool.
  if [ -e "$device" ] && (exec 3<>"$device") 2>/dev/null; then echo "${device##*renderD}"; fi
done

if has nvidia-smi; then
  fields=index,uuid,name,memory.total,driver_version
  # Driver 470 does not know compute_cap.
  rows=$(nvidia-smi --query-gpu=$fields,compute_cap --format=csv 2>/dev/null) ||
    rows=$(nvidia-smi --query-gpu=$fields --format=csv 2>&1) ||
    { status=$?; printf 'nvidia-smi: %s\n' "$rows" >&2; exit $status; }
  printf '@nvidia-smi\n%s\n' "$rows"
fi

if has amd-smi; then
  rows=$(amd-smi list 2>/dev/null) && printf '@amd-smi-list\n%s\n' "$rows"
  rows=$(amd-smi static --asic 2>/dev/null) && printf '@amd-smi-static\n%s\n' "$rows"
fi
echo "@end"
