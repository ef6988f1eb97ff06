//! Outside compilers: LLVM's releases, `opt`, Cranelift and commands, and their limits.

mod common;
#[path = "common/files.rs"]
mod files;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use phizz_compilers::{Llvm, Tool};
use phizz_harness::compiler::Compiler;
use serde_json::Value;

use common::{json, phizz};
use files::folder_with;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SUM: &str = "; run: @f(20, 22) == 42\ndefine i32 @f(i32 %x, i32 %y) {\n  %z = add i32 %x, %y\n  ret i32 %z\n}\n";

fn run(folder: &Path, line: &str) -> (i32, Value) {
    json(folder, &Vec::from_iter(line.split(' ')))
}

fn fuzz(folder: &Path, compiler: &str, options: &str) -> (i32, Value) {
    json(
        folder,
        &Vec::from_iter(["fuzz", "--compiler", compiler].into_iter().chain(options.split(' '))),
    )
}

/// The one stated reason for a skip: the file asks for AVX or AVX-512, which this host lacks.
fn needs_another_host(text: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    let has = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512bw")];
    #[cfg(not(target_arch = "x86_64"))]
    let has = [false; 2];
    let flags = text.lines().find(|line| line.starts_with("; llc-flags:")).unwrap_or_default();
    let asks = |names: [&str; 2]| names.iter().any(|name| flags.contains(name));
    asks(["x86-64-v3", "avx"]) && !has[0] || asks(["x86-64-v4", "avx512"]) && !has[1]
}

/// Each file's comments give its flags, and the releases that get it wrong and right.
#[test]
fn each_bug_in_the_corpus_shows_in_its_releases_and_no_other() {
    let mut checked = 0;
    for entry in fs::read_dir(Path::new(ROOT).join("corpus/llvm")).unwrap() {
        let (path, text) =
            entry.map(|entry| (entry.path(), fs::read_to_string(entry.path()).unwrap())).unwrap();
        let field = |name: &str| {
            text.lines().find_map(|line| line.strip_prefix(name)).map(str::split_whitespace)
        };
        // Hardware may hide this one, so it is a skip in every release.
        if path.ends_with("amdgpu-24-bit-remainder.ll") {
            continue;
        }
        let (tool, flags) = field("; opt-flags:").map_or_else(
            || (Tool::Llc, field("; llc-flags:").unwrap()),
            |flags| (Tool::Opt, flags),
        );
        for (name, is_wrong) in [("; wrong-in:", true), ("; right-in:", false)] {
            let listed =
                Vec::from_iter(field(name).unwrap().map(|release| format!("{tool}-{release}")));
            for compiler in Llvm::installed(tool)
                .iter()
                .filter(|it| listed.iter().any(|name| name == it.name()))
            {
                let compiler = Llvm::new(
                    compiler.name(),
                    &Vec::from_iter(flags.clone().map(String::from)),
                    Default::default(),
                )
                .unwrap();
                let source = phizz_harness::source::Source::read(&path).unwrap();
                let target = source.own_target().unwrap();
                let support = compiler.support(target);
                let mut program = (*source.read_as(&support.context(target)).unwrap()).clone();
                program.module.consult(compiler.intrinsic_oracle());
                let entry = program.runs[0].function;
                let case =
                    phizz_harness::case::Case::of(&program, entry, support.layout_on(target))
                        .unwrap();
                let verdict = phizz_harness::tester::Tester::new(&compiler, target)
                    .unwrap()
                    .test(&phizz_programs::wrap::callable(&case));
                let place = format!("{} with {}", path.display(), compiler.name());
                if let Some(skip) = verdict
                    .problem
                    .as_ref()
                    .filter(|it| it.failure().is_none())
                    .map(|it| it.to_string())
                {
                    assert!(needs_another_host(&text), "{place} is skipped: {skip}");
                    continue;
                }
                assert_eq!(verdict.failure().is_some(), is_wrong, "{place}");
                checked += 1;
            }
        }
    }
    assert!(checked >= 25);
}

#[test]
fn each_release_reads_its_text_and_so_does_phizz() {
    let folder = folder_with(&[]);
    for (llc, target) in Llvm::installed(Tool::Llc)
        .iter()
        .flat_map(|llc| ["x86-64", "sve"].map(|target| (llc.name(), target)))
    {
        let arguments = ["gen", "--programs", "60", "--compiler", llc, "--target", target];
        fs::write(
            folder.path().join("all.ll"),
            phizz(folder.path(), &arguments).output().unwrap().stdout,
        )
        .unwrap();
        let mut verifier = Command::new(llc.replace("llc", "opt"));
        assert!(
            verifier
                .args(["-passes=verify", "-disable-output"])
                .arg(folder.path().join("all.ll"))
                .status()
                .unwrap()
                .success()
        );
        let (status, report) = run(folder.path(), "run all.ll");
        // A program has no inputs if it calls an intrinsic that the host lacks.
        let programs = report["programs"].as_u64().unwrap();
        assert!(status == 0 && programs >= 55 && report["skipped"] == 0, "{llc} for {target}");
    }
}

#[test]
fn a_finding_is_confirmed_blamed_and_tried_elsewhere() {
    let (status, report) =
        run(ROOT.as_ref(), "check corpus/llvm/zext-promoted-through-undef.ll --compiler llc-22");
    let finding = &report["findings"][0];
    assert_eq!(
        (status, &finding["confirmed_on"], &finding["pass"]),
        (1, &"qemu-aarch64".into(), &"codegenprepare".into())
    );
    let unoptimised = finding["elsewhere"]
        .as_array()
        .unwrap()
        .iter()
        .find(|other| other["flags"] == serde_json::json!(["-O0"]));
    assert_eq!(unoptimised.unwrap()["fails"], false);
}

#[test]
fn opt_is_compared_and_proved() {
    let script = "#!/bin/sh\n[ -f \"$5\" ] && sed -i 's/ add / sub /' \"$5\"\nexec opt-22 \"$@\"\n";
    let folder = folder_with(&[("sum.ll", SUM), ("wrong", script)]);
    for (expected, line) in [
        (0, "check sum.ll --compiler opt-22 -- -O2"),
        (1, "check sum.ll --compiler ./wrong --target x86-64 -- -passes=verify"),
        (0, "verify sum.ll --compiler opt-22 --passes codegenprepare"),
        (2, "verify sum.ll --compiler opt-22 --passes no-such-pass"),
        (2, "verify sum.ll --compiler llc-22 --passes codegenprepare"),
        (2, "check sum.ll --compiler opt-22 --target wave32"),
    ] {
        let (status, report) = run(folder.path(), line);
        assert_eq!(status, expected, "{line}: {report:#}");
    }
    assert_eq!(run(folder.path(), "verify sum.ll --compiler ./wrong --passes verify").0, 1);
    assert_eq!(fs::read_to_string(folder.path().join("sum.ll")).unwrap(), SUM);
}

#[test]
fn a_command_is_probed_and_fuzzed() {
    let folder = folder_with(&[]);
    let (status, report) = fuzz(
        folder.path(),
        "clang-22 -O0 --target={triple} -c {in} -o {out}",
        "--programs 6 --size 20 --no-reduce",
    );
    let failed = report["skips"]["the compiler failed"].as_u64().unwrap_or(0);
    assert!(status <= 1 && failed <= 3 && report["programs"] == 42 - failed, "{report:#}");
    let engine = format!(
        "'{}' compile {{in}} --target aarch64 --emit obj -o {{out}}",
        env!("CARGO_BIN_EXE_phizz")
    );
    let (status, report) = fuzz(folder.path(), &engine, "--programs 100");
    assert_eq!((status, &report["programs"]), (0, &100.into()), "{report:#}");
    let (status, report) = fuzz(
        folder.path(),
        &format!("{engine} --plant fold-subtraction-commutes"),
        "--programs 60",
    );
    assert!(status == 1 && report["findings"][0]["instructions"].as_u64() <= Some(3), "{report:#}");
    for refused in ["true {in} {out}", "absent {in} {out}", "cat {in}", "cp {in} {out}"] {
        assert_eq!(fuzz(folder.path(), refused, "--programs 1").0, 2, "{refused}");
    }
}

#[test]
#[cfg(feature = "cranelift")]
fn cranelift_agrees_with_the_reference_and_its_findings_have_clif() {
    let folder = folder_with(&[]);
    let (status, report) = fuzz(folder.path(), "cranelift", "--programs 500 -- opt_level=none");
    assert_eq!((status, &report["programs"]), (0, &1000.into()), "{report:#}");
    assert_eq!(fuzz(folder.path(), "cranelift", "--programs 1 -- no_such_flag").0, 2);
    let (_, report) =
        run(ROOT.as_ref(), "check corpus/cranelift --compiler cranelift -- opt_level=speed");
    assert_eq!(report["findings"][0]["kind"], "crash", "{report:#}");

    let program = phizz_ir::text::parse(SUM).unwrap();
    let case =
        phizz_harness::case::Case::of(&program, program.runs[0].function, Default::default())
            .unwrap();
    let files =
        phizz_compilers::Cranelift::new(&[]).attachments(&case, phizz_harness::Target::AARCH64);
    assert!(
        files[0].1.contains("iadd") && files[0].1.contains("; run: %f0(20, 22) == 42"),
        "{files:?}"
    );
}

/// An `llc` that does `deed` if its input has program 5.
fn misbehaving(deed: &str) -> String {
    format!("#!/bin/sh\nif grep -qs @p5_f \"$5\"; then {deed}; fi\nexec llc-22 \"$@\"\n")
}

#[test]
fn one_program_of_a_batch_is_the_culprit() {
    for (deed, kind, skip) in [
        ("kill -SEGV $$", "crash", "the compiler failed"),
        (
            "echo \"Running pass 'X' on function '@p5_f'\"; kill -XCPU $$",
            "hang",
            "the compiler failed",
        ),
        (
            "echo 'LLVM ERROR: Cannot select: t1'; kill -ABRT $$",
            "",
            "the compiler refuses: cannot select",
        ),
        ("kill -KILL $$", "", "the compiler was killed"),
    ] {
        let folder = folder_with(&[("llc", &misbehaving(deed))]);
        let (_, report) = fuzz(
            folder.path(),
            "./llc",
            "--target aarch64 --programs 9 --size 10 --no-reduce -- -O0",
        );
        let found = report["findings"][0]["kind"].as_str().unwrap_or_default();
        assert_eq!(
            (&report["programs"], &report["skips"][skip], found),
            (&8.into(), &1.into(), kind),
            "{report:#}"
        );
    }
}

#[test]
fn a_killed_run_leaves_no_process_and_no_temporary_file() {
    let folder = folder_with(&[("llc", &misbehaving("sleep 1000 & echo $! > sleeper; wait"))]);
    let temporary = folder_with(&[]);
    let mut command =
        phizz(folder.path(), &["fuzz", "--compiler", "./llc", "--target", "x86-64", "--", "-O0"]);
    let mut child = command.env("TMPDIR", temporary.path()).stderr(Stdio::null()).spawn().unwrap();
    let soon = |holds: &dyn Fn() -> bool| {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let sleeper = || fs::read_to_string(folder.path().join("sleeper")).unwrap_or_default();
    soon(&|| sleeper().ends_with('\n'));
    child.kill().and_then(|()| child.wait()).unwrap();
    soon(&|| {
        fs::read(format!("/proc/{}/cmdline", sleeper().trim())).unwrap_or_default().is_empty()
    });
    soon(&|| {
        fs::read_dir(&temporary)
            .unwrap()
            .flatten()
            .all(|entry| !entry.path().join("in.ll").exists())
    });
}

/// A back end with no memory, no calls and no multiplication.
const SMALL_BACK_END: &str = r#"! grep -E 'ptr|\*|alloca|call| mul |div |float|double|<' "$1" || exit 1
    sed "$FAULT" "$1" | llc-22 -O0 -mtriple=aarch64 -filetype=obj -o "$2""#;

#[test]
fn a_small_back_end_is_fuzzed_without_what_it_lacks() {
    let faulty = SMALL_BACK_END.replace("$FAULT", "s/= ashr/= lshr/");
    let folder =
        folder_with(&[("right", &SMALL_BACK_END.replace("$FAULT", "")), ("wrong", &faulty)]);
    let (folder, options) = (folder.path(), "--target aarch64 --programs 30 --size 40 --jobs 1");
    let (status, report) = fuzz(folder, "sh right {in} {out}", options);
    let error = report["error"].as_str().unwrap();
    assert!(
        status == 2 && error.contains("The program was:\n") && error.contains("ret i1"),
        "{error}"
    );

    let options = format!(
        "{options} --without memory,calls,intrinsics,multiplication,division,floats,vectors"
    );
    let (status, report) = fuzz(folder, "sh right {in} {out}", &options);
    assert_eq!(
        (status, &report["programs"], &report["skipped"]),
        (0, &30.into(), &0.into()),
        "{report}"
    );
    let (status, report) = fuzz(folder, "sh wrong {in} {out}", &format!("{options} --no-reduce"));
    assert_eq!(status, 1, "{report}");
    let file = report["findings"][0]["file"].as_str().unwrap();
    assert_eq!(json(folder, &["check", file, "--compiler", "sh wrong {in} {out}"]).0, 1);
}

#[test]
fn only_aims_programs_or_says_why_it_cannot() {
    let folder = folder_with(&[]);
    let generate = |options: &str| run(folder.path(), &format!("gen --programs 5 {options}"));
    let (status, listing) = run(folder.path(), "features");
    assert!(
        status == 0
            && listing["features"].as_array().unwrap().iter().any(|it| it["name"] == "division")
    );
    let text = generate("--only switches").1["text"].as_str().unwrap().to_string();
    assert!(
        text.split("define").skip(1).all(|it| it.contains("switch") && !it.contains("ptr")),
        "{text}"
    );
    for (options, words) in [
        ("--only loop", "invalid value 'loop'"),
        ("--only loops --without branches", "needs branches"),
        ("--only division,scalable-vectors", "--only scalable-vectors: no program"),
        ("--only calls --target wave32", "--only calls: no program"),
    ] {
        let (status, report) = generate(options);
        assert!(status == 2 && report["error"].as_str().unwrap().contains(words), "{report}");
    }
    let (status, report) =
        run(folder.path(), "fuzz --only scalable-vectors --programs 20 --jobs 1");
    assert!(
        status == 0 && report["programs"] == 20 && report["dropped_targets"]["aarch64"].is_string(),
        "{report}"
    );
}

#[test]
fn no_mutant_has_what_is_ruled_out() {
    let quotient = SUM.replace("add", "udiv").replace("== 42", "== 0");
    let folder = folder_with(&[("sum.ll", SUM), ("quotient.ll", &quotient)]);
    let mutants = |options: &str| run(folder.path(), &format!("gen --programs 100 {options}"));
    let has_any = |report: Value, words: &[&str]| {
        words.iter().any(|word| report["text"].as_str().unwrap().contains(word))
    };
    assert!(has_any(mutants("--from sum.ll").1, &["@llvm."]));
    let (_, report) = mutants("--from . --without division,intrinsics");
    assert!(!has_any(report, &["div ", "rem ", "@llvm."]));
    let (status, report) = mutants("--from sum.ll --only division");
    assert!(status == 2 && report["error"].as_str().unwrap().contains("rules it out"), "{report}");
}
