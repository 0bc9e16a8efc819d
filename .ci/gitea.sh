# shellcheck shell=bash
# Starts a Gitea on loopback, which stands in for GitHub's issues, pull requests and authenticated pushes.
# Owlet acts as the user "bot". The user "person" writes what Owlet must leave alone.

conda_install gitea
apt_install curl python3

gitea_home=$CI_TMP/gitea
gitea_port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
mkdir "$gitea_home"
cat >"$gitea_home/app.ini" <<END
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $gitea_port
ROOT_URL = http://127.0.0.1:$gitea_port/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[service]
DISABLE_REGISTRATION = true
END
chown -R 65534:65534 "$gitea_home"

# Gitea refuses to run as root.
gitea=(
  setpriv --reuid=65534 --regid=65534 --clear-groups
  env -i -C "$gitea_home" HOME="$gitea_home" USER=nobody PATH="$CI_CACHE/conda/bin:/usr/bin:/bin"
  gitea --work-path "$gitea_home" --config "$gitea_home/app.ini"
)

# gitea_user NAME: creates the user, and prints its token.
gitea_user() {
  "${gitea[@]}" admin user create --username "$1" --random-password --email "$1@example.invalid" \
    --must-change-password=false >/dev/null
  "${gitea[@]}" admin user generate-access-token --username "$1" --token-name tests --raw \
    --scopes write:repository,write:issue,write:user
}

"${gitea[@]}" migrate >"$gitea_home/log.txt"
OWLET_TEST_GITEA_URL=http://127.0.0.1:$gitea_port
OWLET_TEST_GITEA_TOKEN=$(gitea_user bot)
OWLET_TEST_GITEA_PERSON_TOKEN=$(gitea_user person)
export OWLET_TEST_GITEA_URL OWLET_TEST_GITEA_TOKEN OWLET_TEST_GITEA_PERSON_TOKEN

"${gitea[@]}" web >>"$gitea_home/log.txt" 2>&1 &
on_exit kill $!
curl --silent --fail --noproxy '*' --retry 120 --retry-delay 1 --retry-connrefused --output /dev/null \
  "$OWLET_TEST_GITEA_URL/api/healthz" || { tail "$gitea_home/log.txt" >&2; false; }
