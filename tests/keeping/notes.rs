//! No reproducer, note or edit is lost, and no file of a user's is overwritten.

use std::fs;

use phizz_harness::finding::{KnownBugs, Shelf};

use crate::{Desk, findings, folder_of};

const CAMPAIGN: &str = "fuzz --target x86-64 --programs 60 --plant fold-subtraction-commutes";

#[test]
fn a_second_bug_under_the_same_command_leaves_the_first_alone() {
    for options in ["--no-reduce", ""] {
        let desk = Desk::new();
        desk.crash_on("xor");
        let first = desk.fuzz_llc(options).1;
        let file = findings(&first)[0]["file"].as_str().unwrap();
        let reproducer = desk.read(file);
        desk.crash_on("add");
        assert_eq!(desk.fuzz_llc(options).0, 1);
        let program = reproducer.split_once("\n\n").unwrap().1;
        assert!(desk.holds("phizz-out", program));
        desk.run("report phizz-out --out merged");
        assert!(desk.holds("merged", program));
    }
}

#[test]
fn a_rerun_keeps_every_edit() {
    let desk = Desk::new();
    let report = desk.run(CAMPAIGN).1;
    let folder = folder_of(&findings(&report)[0]);
    for name in
        ["report.md", "reduced.ll", "original.ll", "disassembly.txt"].map(|it| folder.join(it))
    {
        desk.write(&name, &(desk.read(&name) + "; My edit\n"));
    }
    desk.write(folder.join("notes/first.txt"), "My note");
    let edited = desk.files(folder);
    desk.run(CAMPAIGN);
    assert_eq!(desk.files(folder), edited);

    // Without its state the campaign finds the bug anew, and improves it step by step.
    fs::remove_dir_all(desk.path("phizz-out/campaigns")).unwrap();
    assert_eq!(findings(&desk.run(CAMPAIGN).1), findings(&report));
    let after = desk.files(folder);
    let mut edits = edited.iter().filter(|(_, text)| text.contains("My "));
    assert!(edits.all(|(name, text)| after[name] == *text));
}

#[test]
fn a_finding_that_is_renamed_or_merged_takes_its_notes_along() {
    let desk = Desk::new();
    for seed in [1, 2] {
        desk.run(&format!("{CAMPAIGN} --seed {seed}"));
    }
    let mut shelf = Shelf::new(
        &desk.path("shelf"),
        "test",
        Shelf::find_under(&desk.path("phizz-out")).unwrap(),
    );
    shelf.save_all().unwrap();
    for (index, folder) in shelf.folders.iter().enumerate() {
        for name in ["notes.txt", "report.md", "more/.hidden"] {
            desk.write(folder.record.finding.file.with_file_name(name), &format!("{name} {index}"));
        }
    }
    let second = shelf.folders.pop().unwrap();
    assert!(!shelf.insert(second, &KnownBugs::default()));
    shelf.folders[0].record.form.marks.core.clear();
    let folder = shelf.save(0).unwrap().file.parent().unwrap().to_owned();
    assert_eq!(fs::read_dir(desk.path("shelf")).unwrap().count(), 1);
    for note in
        ["notes.txt 0", "notes.txt 1", "report.md 0", "report.md 1", ".hidden 0", ".hidden 1"]
    {
        assert!(desk.holds(&folder, note), "{note}");
    }
}

#[test]
fn a_merge_carries_notes_and_keeps_earlier_findings() {
    let desk = Desk::new();
    for seed in [1, 2] {
        let report = desk.run(&format!("{CAMPAIGN} --seed {seed} --out first")).1;
        desk.write(folder_of(&findings(&report)[0]).join("report.md"), &format!("Edit {seed}"));
    }
    let merged = desk.run("report first --out merged").1;
    let folder = folder_of(&findings(&merged)[0]);
    assert!(desk.holds(folder, "Edit 1") && desk.holds(folder, "Edit 2"));
    desk.write(folder.join("mine.txt"), "Mine");
    let before = desk.files(folder);
    for inputs in ["first", "first merged"] {
        assert_eq!(
            findings(&desk.run(&format!("report {inputs} --out merged")).1),
            findings(&merged)
        );
    }
    desk.run("fuzz --target x86-64 --programs 5 --out clean");
    assert!(findings(&desk.run("report clean --out merged").1).is_empty());
    assert_eq!(desk.files(folder), before);
}

#[test]
fn a_merge_overwrites_no_file_that_it_did_not_write() {
    let desk = Desk::new();
    desk.run(CAMPAIGN);
    for name in ["index.html", "summary.md", "junit.xml", "report.json"] {
        let out = format!("with-{name}");
        desk.write(format!("{out}/{name}"), "Mine");
        assert_eq!(desk.run(&format!("report phizz-out --out {out}")).0, 2);
        assert_eq!(Vec::from_iter(desk.files(&out).into_values()), ["Mine"]);
    }
    desk.write("merged/merged.json", "Mine");
    assert_eq!(desk.run("report phizz-out --out merged").0, 0);
    desk.write("merged/summary.md", "Edited");
    assert_eq!(desk.run("report phizz-out --out merged").0, 2);
    assert_eq!(
        ["merged/merged.json", "merged/summary.md"].map(|it| desk.read(it)),
        ["Mine", "Edited"]
    );
}
