//! The site in a real browser.

use std::path::Path;

use crate::support::{Scratch, dashboard};
use crate::{docs, safety, showcase, size, trends, troubles};

#[test]
#[ignore = "needs Chromium; run it through .ci/run"]
#[expect(clippy::disallowed_methods, reason = "a test tool, not a workload")]
fn every_kind_of_page_works_in_chromium() {
    let tools = std::env::var("OWLET_TEST_BROWSER_TOOLS")
        .expect("OWLET_TEST_BROWSER_TOOLS is set by .ci/chromium.sh");
    let scratch = tempfile::tempdir().unwrap();
    // Name a folder to keep the sites and look at them.
    let sites = std::env::var_os("OWLET_TEST_SITES").map_or(scratch.path().to_owned(), Into::into);
    let all = [
        ("showcase", showcase::site()),
        ("awkward", safety::awkward_site()),
        ("docs", docs::documented_site()),
        ("empty", Scratch::on(0)),
        ("trends", trends::site()),
        ("large", size::twenty_thousand_cells()),
        ("calm", troubles::calm()),
        ("late", troubles::late()),
        ("broken", troubles::broken()),
        ("crashed", troubles::crashed()),
        ("area", troubles::area()),
        ("crowded", troubles::crowded()),
        ("linked", troubles::linked(false)),
        ("grown", troubles::linked(true)),
    ];
    for (name, source) in all {
        dashboard::build(&source.site, &sites.join(name)).unwrap();
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/main.mjs");
    assert!(
        std::process::Command::new("node")
            .arg(script)
            .arg(tools)
            .arg(&sites)
            .status()
            .unwrap()
            .success()
    );
}
