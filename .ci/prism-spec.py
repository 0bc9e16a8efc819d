"""Cuts GitHub's OpenAPI description down to the calls that Owlet makes, and adjusts it for Prism.

usage: prism-spec.py api.github.com.json > cut.json
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

CALLS = (
    "/issues",
    "/issues/{issue_number}",
    "/issues/{issue_number}/comments",
    "/issues/comments/{comment_id}",
    "/issues/{issue_number}/labels",
    "/labels",
    "/pulls",
    "/pulls/{pull_number}",
    "/actions/workflows/{workflow_id}/runs",
    "/actions/runs/{run_id}/jobs",
    "/check-runs/{check_run_id}/annotations",
)


def components_of(paths: dict[str, Any], available: dict[str, Any]) -> dict[str, Any]:
    """The components that the paths refer to, directly or not."""
    found: dict[str, Any] = {}
    unread = [paths]
    while unread:
        for kind, name in re.findall(r'"#/components/([^/"]+)/([^/"]+)"', json.dumps(unread.pop())):
            if name not in found.setdefault(kind, {}):
                found[kind][name] = available[kind][name]
                unread.append(available[kind][name])
    return found


def adjusted(node: dict[str, Any]) -> dict[str, Any]:
    # With a typeless "nullable", Prism accepts any body for that operation.
    if node.get("nullable") is True and "type" not in node:
        del node["nullable"]
    # The example of this header points to the real API, and tests stay on loopback.
    node.pop("Link", None)
    return node


def main() -> None:
    full = json.loads(Path(sys.argv[1]).read_text(), object_hook=adjusted)
    paths = {path: full["paths"][path] for path in ("/repos/{owner}/{repo}" + call for call in CALLS)}
    components = components_of(paths, full["components"])
    # The description calls this a date-time, but it takes ranges such as >=2026-10-01.
    del components["parameters"]["created"]["schema"]["format"]
    json.dump({"openapi": full["openapi"], "info": full["info"], "paths": paths, "components": components}, sys.stdout)


if __name__ == "__main__":
    main()
