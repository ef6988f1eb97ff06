//! A failing machine is no verdict, and a changed compiler is another campaign.

use std::fs;

use crate::common::phizz;
use crate::files::folder_with;
use crate::{SUM, llc, run, text};

const LINES: [&str; 3] = ["check a.ll", "fuzz --programs 3 --size 30", "reduce a.ll -o b.ll"];

fn options(line: &str) -> String {
    format!("{line} --target x86-64 --compiler ./llc -- -O0")
}

#[test]
fn a_full_folder_or_a_vanished_compiler_gives_2() {
    for (deed, words) in [
        ("{ echo 'LLVM ERROR: IO failure: No space left on device'; exit 1; }", "No space left"),
        ("{ ulimit -f 0; exec llc-22 \"$@\"; }", "temporary folder"),
        ("{ rm llc; kill -SEGV $$; }", "cannot run `./llc`"),
        ("exec ./absent", "cannot be run"),
        ("touch broken; [ -e broken ] && { echo 'no licence'; exit 1; }", "stopped working"),
    ] {
        for line in LINES {
            let folder =
                folder_with(&[("llc", &llc(&format!("has 'ret i' && {deed}"))), ("a.ll", SUM)]);
            let (status, report) = run(folder.path(), &options(line));
            assert_eq!(status, 2, "{deed}, {line}: {report:#}");
            assert!(text(&report["error"]).contains(words), "{deed}, {line}: {report:#}");
        }
    }
}

#[test]
fn a_missing_temporary_folder_gives_2() {
    let folder = folder_with(&[("llc", &llc(":")), ("a.ll", SUM)]);
    for line in LINES.map(options).into_iter().chain(["reduce a.ll -o b.ll --test true".into()]) {
        let mut command = phizz(folder.path(), &Vec::from_iter(line.split(' ')));
        let output = command.env("TMPDIR", folder.path().join("absent")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("temporary folder"), "{output:?}");
    }
}

#[test]
fn a_campaign_resumes_only_while_the_compiler_makes_the_same() {
    // The outage comes in the second piece, which starts at program 200.
    let deed =
        "has @p200_f && [ -e outage ] && exec ./absent; ./helper; set -- \"$@\" $(cat flags)";
    for (file, contents, resumes) in [
        ("other", "", true),
        ("flags", "-function-sections", false),
        ("helper", "#!/bin/sh\n\n", false),
    ] {
        let folder = folder_with(&[("llc", &llc(deed)), ("helper", "#!/bin/sh\n")]);
        let folder = folder.path();
        ["outage", "flags"].iter().for_each(|name| fs::write(folder.join(name), "").unwrap());
        let line = "fuzz --programs 201 --size 3 --target x86-64 -j1 --compiler ./llc -- -mcpu=k8";
        assert_eq!(run(folder, line).0, 2);
        fs::remove_file(folder.join("outage")).unwrap();
        fs::write(folder.join(file), contents).unwrap();
        let output = phizz(folder, &Vec::from_iter(line.split(' '))).output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert_eq!(messages.contains("Resuming after 200"), resumes, "{file}: {messages}");
        assert!(String::from_utf8_lossy(&output.stdout).contains("Compared 201"), "{output:?}");
    }
}
