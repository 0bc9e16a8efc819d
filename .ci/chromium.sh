# shellcheck shell=bash
# Chromium, and the packages with which chromium.mjs drives and audits it.

command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
command -v npm >/dev/null || apt_install nodejs npm
export OWLET_TEST_BROWSER_TOOLS=$CI_CACHE/browser
if [[ ! -e $OWLET_TEST_BROWSER_TOOLS/installed ]]; then
  mkdir -p "$OWLET_TEST_BROWSER_TOOLS"
  npm install --prefix "$OWLET_TEST_BROWSER_TOOLS" --ignore-scripts --no-audit --no-fund --loglevel=error \
    playwright-core@1.66.1 axe-core@4.14.1
  touch "$OWLET_TEST_BROWSER_TOOLS/installed"
fi
