//! Campaigns that are killed, stopped, sharded, merged and compared with known bugs.

mod common;
#[path = "common/files.rs"]
mod files;

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use common::{json, phizz};
use files::folder_with;

const CAMPAIGN: &str = "fuzz --target x86-64,aarch64 --size 40 --plant fold-subtraction-commutes,ra-cycle-reversed,legalise-borrow-when-equal";

fn run(folder: &Path, line: &str) -> (i32, Value) {
    json(folder, &Vec::from_iter(line.split(' ')))
}

fn start(folder: &Path, line: &str) -> Child {
    phizz(folder, &["--json"])
        .args(line.split(' '))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Value {
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

fn counts(report: &Value) -> Value {
    let findings = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["signature"], it["count"]]));
    json!([
        report["programs"],
        report["instructions"],
        report["executions"],
        report["skipped"],
        Vec::from_iter(findings)
    ])
}

/// The names of the findings' folders, each of which must be whole.
fn folders(out: &Path) -> Vec<String> {
    let names = fs::read_dir(out)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names =
        Vec::from_iter(names.filter(|name| name != "campaigns" && !name.starts_with('.')));
    for folder in names.iter().map(|name| out.join(name)) {
        serde_json::from_slice::<Value>(&fs::read(folder.join("finding.json")).unwrap()).unwrap();
        assert!(
            !phizz_ir::text::parse_bytes(&fs::read(folder.join("reduced.ll")).unwrap())
                .unwrap()
                .runs
                .is_empty()
        );
    }
    names.sort();
    names
}

/// `PHIZZ_KILLS` raises the number of kills, and the programs with it.
#[test]
fn kills_and_signals_lose_nothing_and_change_nothing() {
    let kills: u64 = std::env::var("PHIZZ_KILLS").map_or(9, |count| count.parse().unwrap());
    let (line, [whole, broken]) =
        (format!("{CAMPAIGN} --programs {}", 500 * kills), [(); 2].map(|()| folder_with(&[])));
    let expected = run(whole.path(), &line).1;
    let (out, mut passes) = (broken.path().join("phizz-out"), Vec::new());
    for round in 0..kills {
        let child = start(broken.path(), &line);
        std::thread::sleep(Duration::from_millis(30 + round * 7919 % 400));
        let signal = ["-KILL", "-KILL", "-TERM", "-KILL", "-INT"][round as usize % 5];
        assert!(
            Command::new("kill")
                .args([signal, &child.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        child.wait_with_output().unwrap();
        let now = Vec::from_iter(
            folders(&out).iter().map(|name| name.split('-').next().unwrap().to_string()),
        );
        assert!(passes.iter().all(|pass| now.contains(pass)), "{passes:?} became {now:?}");
        passes = now;
    }
    let resumed = run(broken.path(), &line).1;
    assert_eq!(
        (counts(&resumed), &resumed["findings"]),
        (counts(&expected), &expected["findings"])
    );
    assert_eq!(folders(&out), folders(&whole.path().join("phizz-out")));
}

#[test]
fn a_signal_gives_a_summary_and_the_next_run_goes_on() {
    let (folder, line) = (folder_with(&[]), "fuzz --target aarch64 --time 1h");
    let programs = [(); 2].map(|()| {
        let saved = || {
            phizz_harness::state::State::find_under(folder.path())
                .unwrap_or_default()
                .first()
                .map(|it| it.tried())
        };
        let (before, child) = (saved(), start(folder.path(), line));
        while saved() <= before {
            std::thread::sleep(Duration::from_millis(20));
        }
        Command::new("kill").arg(child.id().to_string()).status().unwrap();
        let report = finish(child);
        assert_eq!(report["complete"], false);
        report["programs"].as_u64().unwrap()
    });
    assert!(0 < programs[0] && programs[0] < programs[1]);
}

#[test]
fn a_disk_that_takes_no_more_is_an_error_that_loses_nothing() {
    let (line, [whole, full]) =
        (format!("{CAMPAIGN} --programs 600"), [(); 2].map(|()| folder_with(&[])));
    for blocks in ["1", "6", "24"] {
        let mut shell = Command::new("sh");
        shell.current_dir(&full).args([
            "-c",
            "ulimit -f $0; exec \"$@\"",
            blocks,
            env!("CARGO_BIN_EXE_phizz"),
        ]);
        assert_eq!(shell.args(line.split(' ')).output().unwrap().status.code(), Some(2));
        folders(&full.path().join("phizz-out"));
    }
    assert_eq!(run(full.path(), &line).1["findings"], run(whole.path(), &line).1["findings"]);
}

#[test]
fn shards_that_share_a_folder_merge_into_the_whole() {
    let (folder, line) = (folder_with(&[]), format!("{CAMPAIGN} --programs 1201"));
    let folder = folder.path();
    let whole = run(folder, &format!("{line} --out whole")).1;
    let shards =
        [0, 1, 2, 2].map(|index| start(folder, &format!("{line} --shard {index}/4"))).map(finish);
    assert_eq!(counts(&shards[2]), counts(&shards[3]));
    assert_eq!(run(folder, "report phizz-out --out merged").1["complete"], false);

    run(folder, &format!("{line} --shard 3/4 --out last"));
    for inputs in ["phizz-out last", "phizz-out last merged last"] {
        let (status, merged) = run(folder, &format!("report {inputs} --out merged"));
        assert_eq!(
            (status, counts(&merged), &merged["complete"]),
            (0, counts(&whole), &true.into())
        );
        let mut replay = Command::new("sh");
        replay.current_dir(folder).args(["-c", merged["findings"][0]["replay"].as_str().unwrap()]);
        assert_eq!(replay.output().unwrap().status.code(), Some(1));
    }
}

#[test]
fn known_bugs_fail_no_job_and_a_fixed_one_is_named() {
    let folder = folder_with(&[]);
    let fuzz = |faults: &str, options: &str| {
        run(
            folder.path(),
            &format!("fuzz --target aarch64 --programs 300 --plant {faults} {options}"),
        )
    };
    let (first, second) = ("fold-subtraction-commutes", "legalise-borrow-when-equal");
    let signature = fuzz(first, "--out known").1["findings"][0]["signature"].clone();
    fs::write(
        folder.path().join("list"),
        format!("\u{feff}# Bugs\r\n{}\r\n", signature.as_str().unwrap()),
    )
    .unwrap();
    for list in ["known", "list"] {
        assert_eq!(fuzz(first, &format!("--seed 1 --known {list}")).0, 0);
        assert_eq!(fuzz(&format!("{first},{second}"), &format!("--known {list}")).0, 1);
    }
    assert_eq!(
        fuzz(second, "--known known").1["known"],
        json!([{ "signature": signature, "standing": "fixed" }])
    );
}

#[test]
fn a_later_format_is_refused_and_left_alone() {
    let folder = folder_with(&[]);
    run(folder.path(), "fuzz --programs 1");
    let states = fs::read_dir(folder.path().join("phizz-out/campaigns"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let state = states.into_iter().find(|path| path.extension().unwrap() == "json").unwrap();
    fs::write(&state, "{\"format\": 999}").unwrap();
    for line in ["fuzz --programs 1", "report phizz-out --out merged"] {
        assert!(run(folder.path(), line).1["error"].as_str().unwrap().contains("format 999"));
    }
    assert_eq!(fs::read_to_string(state).unwrap(), "{\"format\": 999}");
}

#[test]
fn a_compilers_words_stay_text_in_each_report() {
    let script = "#!/bin/sh\nif grep -qs @p1_f \"$5\"; then printf 'error: <b id=\"intruder\">]]> & ``` | \\033[0m\\n'; kill -ABRT $$; fi\nexec llc-22 \"$@\"\n";
    let folder = folder_with(&[("<i>llc", script)]);
    let folder = folder.path();
    assert_eq!(run(folder, "fuzz --compiler ./<i>llc --target x86-64 --programs 3 --size 5 --no-reduce --junit a/b.xml -- -O0").0, 1);
    assert_eq!(run(folder, "report phizz-out --out merged").0, 0);
    for file in ["a/b.xml", "merged/junit.xml"] {
        let text = fs::read_to_string(folder.join(file)).unwrap();
        let document = roxmltree::Document::parse(&text).unwrap();
        let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
        assert!(failure.text().unwrap().contains("<b id=\"intruder\">]]> &"));
    }
    let summary = fs::read_to_string(folder.join("merged/summary.md")).unwrap();
    let events = Vec::from_iter(pulldown_cmark::Parser::new_ext(
        &summary,
        pulldown_cmark::Options::ENABLE_TABLES,
    ));
    assert!(
        summary.contains("intruder")
            && !events.iter().any(|it| matches!(
                it,
                pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_)
            ))
    );

    let mut browser = Command::new("chromium");
    browser
        .args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"])
        .arg(format!("--user-data-dir={}/profile", folder.display()));
    let page = browser
        .arg(format!("file://{}/merged/index.html", folder.display()))
        .output()
        .expect("chromium is installed")
        .stdout;
    let page = String::from_utf8(page).unwrap();
    assert!(
        page.contains("&lt;b id=\"intruder\"&gt;")
            && !page.contains("</b>")
            && !page.contains("</i>"),
        "{page}"
    );
    assert!(
        page.matches("<polyline").count() == 2
            && !page.contains("NaN")
            && page.contains("the compiler failed"),
        "{page}"
    );
}
