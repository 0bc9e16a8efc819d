use owlet_eval_core::{Analysis, FailureKind, Row, Verdict};

use crate::{analysed, run};

/// A night a letter: the cell passes, fails or is skipped, its job fails, or the machine does.
fn nights(letters: &str) -> Analysis {
    let cell = |verdict| Row::new("e", Some("a".into()), verdict);
    let row = |letter| match letter {
        'p' => cell(Verdict::Pass),
        'f' => cell(Verdict::Fail),
        's' => cell(Verdict::Skip),
        'J' => Row::new("e", None, Verdict::Fail),
        _ => Row::about_run(FailureKind::Machine, "no GPU"),
    };
    analysed(letters.chars().enumerate().map(|(night, letter)| run(night, vec![row(letter)])))
}

fn since(letters: &str) -> (Option<String>, String, usize) {
    let since = nights(letters).failing.remove(0);
    (since.last_good.map(|run| run.id), since.first_bad.id, since.nights)
}

#[test]
fn a_failure_has_its_first_bad_run_across_nights_that_did_not_run_it() {
    assert_eq!(since("fppMfsMf"), (Some("n2".into()), "n4".into(), 2));
    assert_eq!(since("ff"), (None, "n0".into(), 2));
    assert_eq!(nights("pfp").failing, []);
    assert_eq!(nights("pM").failing, []);
}

#[test]
fn a_job_was_last_good_when_it_gave_cells() {
    assert_eq!(since("JpJJ"), (Some("n1".into()), "n2".into(), 2));
}

#[test]
fn three_streaks_of_failure_within_thirty_nights_are_flaky() {
    assert_eq!(nights("pfpffpf").flaky[0].episodes, 3);
    assert_eq!(nights("pJpJpJ").flaky[0].key, "e");
    assert_eq!(nights("pfsfMfpf").flaky, []);
    assert_eq!(nights(&format!("fpfpf{}", "p".repeat(30))).flaky, []);
}
