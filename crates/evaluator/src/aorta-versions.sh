# Prints aorta's build fields as name=value, leaving out those that this machine lacks.
for root in "${ROCM_PATH-}" "${ROCM_HOME-}" /opt/rocm; do
  for file in version version-dev; do
    if [ -n "$root" ] && [ -s "$root/.info/$file" ]; then
      echo "rocm=$(head -n 1 "$root/.info/$file")"
      break 2
    fi
  done
done

python=python3
if aorta=$(command -v aorta) && [ -x "${aorta%/*}/python3" ]; then python=${aorta%/*}/python3; fi
command -v "$python" >/dev/null || exit 0
exec "$python" -c '
from importlib import metadata, util

try:
    print("amd_aorta_version=" + metadata.version("amd-aorta"), flush=True)
except metadata.PackageNotFoundError:
    pass
if util.find_spec("torch"):
    import torch

    print(f"torch={torch.__version__}")
    if torch.version.hip:
        print(f"hip={torch.version.hip}")
'
