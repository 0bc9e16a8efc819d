# shellcheck shell=bash
# Chromium, and the packages with which crates/dashboard-gen/tests/browser/ drives and audits it.
# TypeScript only checks the site's scripts against their type annotations.

command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
command -v npm >/dev/null || apt_install nodejs npm
export OWLET_TEST_BROWSER_TOOLS=$CI_CACHE/browser
if [[ ! -e $OWLET_TEST_BROWSER_TOOLS/node_modules/.bin/tsc ]]; then
  mkdir -p "$OWLET_TEST_BROWSER_TOOLS"
  npm install --prefix "$OWLET_TEST_BROWSER_TOOLS" --ignore-scripts --no-audit --no-fund --loglevel=error \
    playwright-core@1.66.1 axe-core@4.14.1 typescript@5.9.3
fi
"$OWLET_TEST_BROWSER_TOOLS/node_modules/.bin/tsc" --allowJs --checkJs --strict --noEmit --target es2023 \
  --lib es2023,dom,dom.iterable crates/dashboard-gen/assets/scripts/*.js
