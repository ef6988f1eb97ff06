//! A tool that is forked from a server does what a new process of it does.

#![cfg(target_arch = "x86_64")]

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use phizz_harness::tool::{self, End, Limits, Run};

use crate::native::succeed;

/// More than come before the first that is forked.
const RUNS: usize = 6;

fn run(program: &str, options: &str, input: &str, is_llvm: bool) -> Run {
    let words = |input: &Path, output: &Path| {
        let start = [program].into_iter().chain(options.split(' ')).map(OsString::from);
        Vec::from_iter(start.chain([input.into(), "-o".into(), output.into()]))
    };
    let (input, limits) = (input.as_bytes(), Limits::default());
    match is_llvm {
        true => tool::run_llvm(words, input, 1, limits).unwrap(),
        false => tool::run(words, input, 1, limits).unwrap(),
    }
}

#[test]
fn llc_gives_the_same_code_and_the_same_refusal() {
    let program = "define i32 @f(i32 %x) {\n%y = sdiv i32 %x, 7\nret i32 %y\n}\n";
    let cases = [("-O0", program), ("-O2 -mtriple=aarch64", program), ("-O2", "no program")];
    for (options, input) in cases.into_iter().cycle().take(2 * RUNS) {
        assert_eq!(run("llc-22", options, input, true), run("llc-22", options, input, false));
    }
}

#[test]
fn a_child_has_the_constructors_behind_it_and_ends_as_a_process_does() {
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        static int first, runs;
        __attribute__((constructor)) static void start(void) { first = getpid(); }
        int main(int count, char **words) {
            printf("%s, run %d", first == getpid() ? "new" : "forked", ++runs);
            if (*words[1] == 'a') abort();
            while (*words[1] == 'l');
            return *words[1] == 'f' ? 3 : 0;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tool.c"), source).unwrap();
    for (linkage, origin) in [("-pie", "forked"), ("-static", "new")] {
        let path = folder.path().join(linkage);
        succeed(
            Command::new("cc").arg(folder.path().join("tool.c")).args([linkage, "-o"]).arg(&path),
        );
        let run = |deed| run(path.to_str().unwrap(), deed, "", true);
        let last = Vec::from_iter((0..RUNS).map(|_| run("succeed"))).pop().unwrap();
        assert_eq!(last, Run { end: End::Success(None), messages: format!("{origin}, run 1") });
        assert!(matches!(run("abort").end, End::Signal(_)));
        assert_eq!([run("loop").end, run("fail").end], [End::Late(1), End::Status(3)]);
        assert_eq!(run("succeed"), last);
    }
}
