//! JUnit XML. Each finding is a test that fails, or is skipped if it is known. Each target is a test
//! that fails if nothing was compared on it, or if a campaign skipped too much.

use std::collections::BTreeMap;

use maud::{Markup, PreEscaped, html};

use super::Report;
use crate::audit::{Audited, Shares};
use crate::files::Checked;
use crate::finding::Standing;
use crate::summary::Summary;

struct Test {
    class: &'static str,
    name: String,
    mark: Mark,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Passed,
    Failed,
    Skipped,
}

pub fn of_campaigns(report: &Report) -> String {
    let mut tests = Vec::new();
    for (name, totals) in &report.targets {
        let test = compared(name, &totals.summary);
        let mark = if totals.summary.skips_too_many() { Mark::Failed } else { test.mark };
        tests.push(Test { mark, ..test });
    }
    tests.extend((tests.is_empty()).then(|| compared("all", &report.summary)));
    tests.extend(report.known.iter().filter(|bug| bug.standing == Standing::Fixed).map(|bug| {
        Test {
            class: "phizz.known",
            name: bug.signature.clone(),
            mark: Mark::Passed,
            text: "This known bug is fixed.".into(),
        }
    }));
    suite(tests, &report.summary, report.seconds)
}

/// Under `RUN` lines, each set of flags is a test that lists its functions.
pub fn of_files(audited: &Audited) -> String {
    let Checked { summary, functions, .. } = &audited.checked;
    let mut whole = compared("files", summary);
    let Shares { compared_functions, distinct_functions, .. } = audited.shares;
    whole.text += &format!("\ncompared {compared_functions} of {distinct_functions} functions");
    let mut lists = BTreeMap::<String, String>::new();
    for it in functions.iter().filter(|it| it.is_compared() && !audited.run_lines.is_empty()) {
        let (file, function) = (it.file.display(), phizz_ir::text::symbol(&it.function));
        *lists.entry(it.setting()).or_default() += &format!("{file}: {function} {}\n", it.status);
    }
    let test = |(name, text)| Test { class: "phizz.flags", name, mark: Mark::Passed, text };
    suite([whole].into_iter().chain(lists.into_iter().map(test)).collect(), summary, 0.0)
}

fn compared(name: &str, summary: &Summary) -> Test {
    let skips = String::from_iter(
        summary.skips.iter().map(|(cause, count)| format!("\nskipped {count}: {cause}")),
    );
    let mark = if summary.programs > 0 { Mark::Passed } else { Mark::Failed };
    Test {
        class: "phizz.compared",
        name: name.into(),
        mark,
        text: format!("compared {} programs{skips}", summary.programs),
    }
}

fn suite(mut tests: Vec<Test>, summary: &Summary, seconds: f64) -> String {
    tests.extend(summary.findings.iter().map(|finding| Test {
        class: "phizz.findings",
        name: finding.signature.clone(),
        mark: if finding.known { Mark::Skipped } else { Mark::Failed },
        text: finding.to_string(),
    }));
    let count = |mark| tests.iter().filter(|test| test.mark == mark).count();
    let (failures, skipped, time) =
        (count(Mark::Failed), count(Mark::Skipped), format!("{seconds:.3}"));
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites tests=(tests.len()) failures=(failures) errors="0" time=(time) {
            testsuite name="phizz" tests=(tests.len()) failures=(failures) errors="0" skipped=(skipped) time=(time) {
                @for test in &tests { "\n" (element(test)) }
            }
        }
        "\n"
    };
    crate::plain::text(&document.into_string())
}

fn element(Test { class, name, mark, text }: &Test) -> Markup {
    html! {
        testcase classname=(class) name=(name) {
            @match mark {
                Mark::Passed => { system-out { (text) } }
                Mark::Failed => { failure message=(text.lines().next().unwrap_or_default()) { (text) } }
                Mark::Skipped => { skipped message="a known bug" { (text) } }
            }
        }
    }
}
