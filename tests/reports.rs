//! A finding stands alone, names the pass that is wrong, and holds one cause.

mod common;
#[path = "common/files.rs"]
mod files;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use common::json;
use files::folder_with;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/llvm");

fn findings(folder: &Path, line: &str) -> Vec<Value> {
    let (status, report) = json(folder, &Vec::from_iter(line.split_whitespace()));
    assert_eq!(status, 1, "{line}: {report:#}");
    report["findings"].as_array().unwrap().clone()
}

/// The options that show the bug in a file of the corpus.
fn options_for(name: &str, release: u32) -> String {
    let file = format!("{CORPUS}/{name}.ll");
    let text = fs::read_to_string(&file).unwrap();
    let (tool, flags) =
        text.lines().find_map(|it| it.strip_prefix("; ")?.split_once("-flags:")).unwrap();
    format!("{file} --compiler {tool}-{release} -- {flags}")
}

/// A finding whose folder has moved to a place with an awkward name.
struct Moved {
    finding: Value,
    folder: PathBuf,
    _place: TempDir,
}

impl Moved {
    fn of(name: &str, release: u32) -> Moved {
        let place = folder_with(&[]);
        let found =
            findings(place.path(), &format!("check --reduce {}", options_for(name, release)));
        Moved::from(found[0].clone(), place)
    }

    fn from(finding: Value, place: TempDir) -> Moved {
        let (file, folder) = (finding["file"].as_str().unwrap(), place.path().join("it's $moved"));
        fs::rename(place.path().join(file).parent().unwrap(), &folder).unwrap();
        Moved { finding, folder, _place: place }
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    /// Without phizz.
    fn status(&self, compiler: Option<&str>) -> i32 {
        let mut script = Command::new(self.folder.join("reproduce.sh"));
        let output =
            script.args(compiler).current_dir("/").env("PHIZZ", "absent").output().unwrap();
        eprintln!("{compiler:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.status.code().unwrap()
    }
}

#[test]
fn a_script_tells_the_faulty_release_from_a_right_one_and_from_one_that_fails() {
    for (name, faulty, right) in [
        ("aarch64-overflow-mask", 22, "llc-16"),
        ("x86-fastisel-overflow-select", 14, "llc-22"),
        ("arm-wide-sum-drops-carry", 22, "llc-16"),
        ("sve-saturating-immediate", 16, "llc-22"),
        ("ipsccp-recursive-argument", 22, "opt-19"),
    ] {
        let moved = Moved::of(name, faulty);
        let statuses = [None, Some(right), Some("false")].map(|it| moved.status(it));
        assert_eq!(statuses, [1, 0, 125], "{name}");
    }
}

/// A finding of a tool that edits its input with `sed`, with that tool still in its place.
fn planted(tool: &str, edit: &str, program: &str, flags: &str) -> Moved {
    let script = format!(
        "#!/bin/sh\nfor word; do case $word in */in.ll) sed -i -E '{edit}' \"$word\";; esac; done\n\
         exec {tool}-22 \"$@\"\n"
    );
    let place = folder_with(&[("a.ll", program), (tool, &script)]);
    let line = format!("check a.ll --reduce --target x86-64 --compiler ./{tool} -- {flags}");
    Moved::from(findings(place.path(), &line).remove(0), place)
}

#[test]
fn a_script_is_not_misled_by_names_or_by_other_tools() {
    let program =
        "@junk = global i32 0\ndefine void @test() {\n  store i32 1, ptr @junk\n  ret void\n}";
    let moved = planted("llc", "/^  store/d", program, "-O2");
    assert!(moved.finding["certainty"] != "certain", "no pass has seen the store");
    assert_eq!([None, Some("llc-22"), Some("opt-22")].map(|it| moved.status(it)), [1, 0, 125]);
    fs::remove_file(moved.folder.with_file_name("llc")).unwrap();
    assert_eq!(moved.status(None), 125);
}

#[test]
fn a_driver_that_cannot_see_the_bug_clears_no_compiler() {
    let program = "define i8 @f(ptr %p) {\n  %r = load i8, ptr %p\n  ret i8 %r\n}";
    let edit = r"s/^  %[a-z0-9]+ = load i8, ptr (%[a-z0-9]+).*/%far = getelementptr i8, ptr \1, i64 -1000 store volatile i8 9, ptr %far &/";
    assert_eq!(planted("llc", edit, program, "-O2").status(Some("llc-22")), 125);
}

#[test]
fn a_script_that_asks_phizz_takes_no_crash_for_wrong_code() {
    let program = "define i8 @f(i8 %x, i8 %y) {\n  %r = add i8 %x, %y\n  ret i8 %r\n}";
    let moved = planted("opt", "s/= add i/= add nsw i/", program, "-passes=verify");
    let crash = "#!/bin/sh\ngrep -qs ' add ' -- \"$@\" && kill -SEGV $$\nexec opt-22 \"$@\"\n";
    let other = folder_with(&[("opt", crash)]);
    let status = |compiler: &[PathBuf]| {
        Command::new(moved.folder.join("reproduce.sh"))
            .args(compiler)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!([status(&[]), status(&[other.path().join("opt")])], [Some(1), Some(125)]);
}

#[test]
fn a_poison_lane_spoils_an_intrinsic_that_the_reader_replaces() {
    let program = r#"define <2 x i64> @f(<4 x i32> %a) {
  %b = insertelement <4 x i32> %a, i32 poison, i32 3
  %r = call <2 x i64> @llvm.x86.sse2.pmulu.dq(<4 x i32> %b, <4 x i32> %a)
  ret <2 x i64> %r
}
declare <2 x i64> @llvm.x86.sse2.pmulu.dq(<4 x i32>, <4 x i32>)"#;
    let folder = folder_with(&[("a.ll", program)]);
    let (_, report) =
        json(folder.path(), &["check", "a.ll", "--compiler", "opt-22", "--", "-passes=verify"]);
    assert_eq!(report["findings"], Value::Array(Vec::new()));
}

#[test]
fn a_draft_for_a_wave_has_its_shader_and_blames_no_innocent_pass() {
    let moved = Moved::of("amdgpu-round-to-negative-zero", 16);
    assert!(moved.finding["certainty"] != "certain");
    assert!(
        moved.read("report.md").contains("-mcpu=gfx1030")
            && moved.read("test.ll").contains("amdgpu_cs")
    );
}

#[test]
fn a_script_looks_for_the_same_crash() {
    let program = "define i1 @f(float %x, float %y) {
  %r = fcmp ult float %x, %y
  ret i1 %r
}";
    let script =
        |deed| format!("#!/bin/sh\ngrep -qs fcmp -- \"$@\" && {{ {deed}; }}\nexec llc-22 \"$@\"\n");
    let [faulty, other] = ["no such comparison", "no register is left"]
        .map(|cause| script(format!("echo 'LLVM ERROR: {cause}' >&2; kill -ABRT $$")));
    let place = folder_with(&[("in.ll", program), ("llc", &faulty), ("other", &other)]);
    let other = place.path().join("other");
    let line = "check in.ll --reduce --target aarch64 --compiler ./llc -- -O2";
    let moved = Moved::from(findings(place.path(), line).remove(0), place);
    let statuses = [None, Some("llc-22"), other.to_str()].map(|it| moved.status(it));
    assert_eq!(statuses, [1, 0, 125]);
}

#[test]
fn a_script_that_needs_phizz_says_so_and_gives_no_verdict_without_it() {
    let place = folder_with(&[]);
    let line = "fuzz --target wave32 --programs 100 --plant fold-subtraction-commutes";
    let moved = Moved::from(findings(place.path(), line).remove(0), place);
    assert_eq!(moved.status(None), 125);
    let with_phizz = |compiler: &[&str]| {
        let mut script = Command::new(moved.folder.join("reproduce.sh"));
        script.args(compiler).output().unwrap().status.code()
    };
    assert_eq!([with_phizz(&[]), with_phizz(&["engine"])], [Some(1), Some(0)]);
}

#[test]
fn a_draft_has_a_plain_command_and_speaks_of_the_function_itself() {
    let moved = Moved::of("aarch64-splat-product", 22);
    let draft = moved.read("report.md");
    for part in
        ["# [aarch64] ", " miscompiles ", "in lane ", "godbolt.org/clientstate/", "a regression"]
    {
        assert!(draft.contains(part), "{part}: {draft}");
    }
    assert!(!draft.contains("wrapper") && !draft.contains("buffer"), "{draft}");
    assert!(moved.read("test.ll").contains("; RUN: llc < %s"));
    let command = draft.lines().find_map(|line| line.strip_prefix("llc ")).unwrap();
    for arguments in [command, "reduced.ll -o -"] {
        let mut llc = Command::new("llc-22");
        let output = llc.args(arguments.split(' ')).current_dir(&moved.folder).output().unwrap();
        assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("v0."));
    }
}

#[test]
fn junk_that_a_failure_needs_is_shown() {
    let moved = Moved::of("memcpy-narrow-length", 22);
    let junk = moved.finding["junk"].as_str().unwrap();
    assert!(junk.contains("is passed as 0x") && moved.read("report.md").contains(junk));
    assert_eq!(moved.status(None), 1);
}

#[test]
fn each_ir_pass_in_the_corpus_is_blamed_for_its_bug() {
    let folder = folder_with(&[]);
    let stems =
        fs::read_dir(CORPUS).unwrap().map(|it| it.unwrap().path().file_stem().unwrap().to_owned());
    let stems = Vec::from_iter(stems.map(|stem| stem.into_string().unwrap()));
    let of_optimiser = stems.iter().filter_map(|stem| {
        let pass =
            ["instcombine", "ipsccp", "codegenprepare"].into_iter().find(|it| stem.starts_with(it));
        // This fold is in the simplifier, on which InstCombine calls.
        let pass =
            if stem == "instcombine-sve-index-reduction" { Some("instsimplify") } else { pass };
        Some((stem.as_str(), pass?))
    });
    for (name, pass) in of_optimiser.chain([("zext-promoted-through-undef", "codegenprepare")]) {
        let finding = &findings(folder.path(), &format!("check {}", options_for(name, 22)))[0];
        assert_eq!(
            (&finding["pass"], &finding["certainty"]),
            (&pass.into(), &"certain".into()),
            "{name}"
        );
    }
}

#[cfg(feature = "verify")]
#[test]
fn a_pipeline_gives_way_to_its_pass_and_the_pair_is_refuted() {
    let moved = Moved::of("instcombine-sve-zero-divisor", 22);
    assert!(moved.finding["flags"][0].as_str().unwrap().starts_with("-passes=instcombine"));
    assert!(!moved.read("report.md").contains("buffer"));
    let moved = Moved::of("zext-promoted-through-undef", 22);
    assert!(moved.finding["signature"].as_str().unwrap().starts_with("codegenprepare wrong-code"));
    assert_eq!(moved.finding["cures"][0], "-disable-cgp");
    assert!(moved.read("pair.ll").contains("@tgt("));
    let moved = Moved::of("codegenprepare-adds-inbounds", 22);
    assert_eq!(json(&moved.folder, &["verify", "pair.ll"]).0, 1);
}

#[test]
fn one_cause_is_one_finding_across_operations_and_targets() {
    let length = "; run: @move([i64 1], [i64 2], 3)
; run: @fill([i64 1], 3)
define void @move(ptr %to, ptr %from, i8 %length) {
  call void @llvm.memmove.p0.p0.i8(ptr %to, ptr %from, i8 %length, i1 false)
  ret void
}
define void @fill(ptr %to, i8 %length) {
  call void @llvm.memset.p0.i8(ptr %to, i8 7, i8 %length, i1 false)
  ret void
}";
    let shift = fs::read_to_string(format!("{CORPUS}/byte-swap-of-shifts.ll")).unwrap();
    let shift = shift.replace("; target:", "; found for");
    let folder = folder_with(&[("length.ll", length), ("shift.ll", &shift)]);
    let found = findings(
        folder.path(),
        "check length.ll --reduce --target x86-64 --compiler llc-22 -- -O2",
    );
    assert_eq!((found.len(), &found[0]["count"]), (1, &2.into()), "{found:#?}");

    let line = "check shift.ll --target x86-64,aarch64 --reduce --compiler llc-14 -- -O2";
    let found = findings(folder.path(), line);
    assert_eq!((found.len(), found[0]["targets"].as_array().unwrap().len()), (1, 2), "{found:#?}");
}

#[test]
fn a_bug_that_needs_no_operation_hides_no_other() {
    let program = "define i32 @first() {\n  ret i32 77\n}
define i32 @second(i32 %x) {\n  %r = mul i32 %x, %x\n  ret i32 %r\n}
define i32 @third(i32 %x, i32 %y) {\n  %r = udiv i32 %x, %y\n  ret i32 %r\n}";
    let script = "#!/bin/sh\nfor word; do case $word in */in.ll)
        sed -i 's/ret i32 77/ret i32 78/; s/= mul/= add/; s/= udiv/= urem/' \"$word\";; esac; done
        exec llc-22 \"$@\"\n";
    let folder = folder_with(&[("a.ll", program), ("llc", script)]);
    let found =
        findings(folder.path(), "check a.ll --reduce --target x86-64 --compiler ./llc -- -O2");
    assert_eq!(found.len(), 3, "{found:#?}");
}

#[test]
fn bugs_of_one_selector_stay_apart() {
    let names = [
        "aarch64-bfloat-nan-carries",
        "aarch64-bfloat-vector-tie",
        "aarch64-negated-fma-of-zeros",
        "aarch64-fused-without-contract",
        "aarch64-select-of-signalling-nan",
        "aarch64-select-takes-compared-zero",
    ];
    let files = names.map(|name| format!("{CORPUS}/{name}.ll")).join(" ");
    let found = findings(
        folder_with(&[]).path(),
        &format!("check {files} --reduce --compiler llc-22 -- -O2"),
    );
    assert_eq!(found.len(), names.len(), "{found:#?}");
}

#[test]
fn a_hang_is_reduced_and_its_trigger_is_then_avoided() {
    let script = "#!/bin/sh\ngrep -qs ' urem ' \"$5\" && kill -XCPU $$\nexec llc-22 \"$@\"\n";
    // A slow machine gets longer.
    let avoids = |seconds| {
        let folder = folder_with(&[("llc", script)]);
        let line = format!(
            "fuzz --target x86-64 --size 30 --time {seconds}s --no-feedback --compiler ./llc -- -O0"
        );
        let (_, report) = json(folder.path(), &Vec::from_iter(line.split(' ')));
        let mut all = report["findings"].as_array().unwrap().iter();
        let hang = all.find(|it| it["kind"] == "hang" && it["reduced"] == true);
        hang.is_some_and(|it| it["instructions"].as_u64() <= Some(3))
            && report["avoided"].as_u64() > Some(0)
    };
    assert!([8, 25, 90].into_iter().any(avoids));
}
