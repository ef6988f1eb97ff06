//! Tests of the text form, the validator and the linker.
//!
//! The files in `read/` say what they expect in comments:
//! - `; prints: LINE`: the printed program has this line, after that of the last such comment.
//! - `; prints itself`: the printed program is the rest of the file.
//! - `; skipped: CONSTRUCT` is on each line that makes a function skipped.

mod floats;
mod layout;
mod link;
mod robustness;
mod validate;
mod vector_intrinsics;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use phizz_ir::text::parse;
use phizz_ir::{Headers, Program, Release};

/// The `.ll` files under a folder, with their contents.
fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if let Ok(entries) = path.read_dir() {
            pending.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "ll") {
            files.push((path.clone(), std::fs::read_to_string(path).unwrap()));
        }
    }
    files.sort();
    files
}

fn read(path: &Path, source: &str) -> Program {
    parse(source).unwrap_or_else(|error| panic!("{}", error.render(&path.to_string_lossy())))
}

/// Prints a program, and checks that the text reads back as the same one.
fn print(program: &Program) -> String {
    phizz_ir::validate(&program.module).unwrap();
    let text = program.to_string();
    let again = read(Path::new("printed"), &text);
    assert_eq!(again.to_string(), text);
    assert_eq!(again.module.skipped, []);
    assert_eq!(again.module.instruction_count(), program.module.instruction_count());
    text
}

/// What follows `marker`, with the line's number, on each line that has it.
fn marked(source: &str, marker: &str) -> Vec<(u32, String)> {
    let lines = (1..).zip(source.lines());
    lines.filter_map(|(number, line)| Some((number, line.split_once(marker)?.1.into()))).collect()
}

#[test]
fn files_read_as_their_comments_say() {
    for (path, source) in files("tests/text/read") {
        let program = read(&path, &source);
        let text = print(&program);
        if let Some((_, rest)) = source.split_once("; prints itself\n") {
            assert_eq!(text, rest);
        }
        let mut lines = text.lines().map(str::trim);
        for (_, wanted) in marked(&source, "; prints: ") {
            assert!(lines.any(|line| line == wanted), "no `{wanted}` in its place in\n{text}");
        }
        let skipped = program.module.skipped.iter().map(|skip| (skip.line, skip.construct.clone()));
        assert_eq!(Vec::from_iter(skipped), marked(&source, "; skipped: "), "{path:?}");
    }
}

#[test]
fn prose_is_not_a_header_or_a_run_line() {
    let program = parse(include_str!("read/rewritten.ll")).unwrap();
    assert_eq!((program.headers, program.runs), (Headers::default(), Vec::new()));
}

#[test]
fn inputs_read_back_equal() {
    let program = parse(include_str!("read/run-lines.ll")).unwrap();
    let again = parse(&program.to_string()).unwrap();
    assert_eq!(program.runs.len(), 3);
    for (before, after) in program.runs.iter().zip(&again.runs) {
        assert_eq!((&before.input, &before.expected), (&after.input, &after.expected));
    }
}

#[test]
fn mistakes_are_pointed_at() {
    for source in include_str!("mistakes.ll").split("\n\n") {
        let [(caret_line, message)] = &marked(source, " ^ ")[..] else { panic!("{source}") };
        let column = source.lines().nth(*caret_line as usize - 1).unwrap().find('^').unwrap() + 1;
        let error = parse(source).expect_err(source);
        assert!(error.message.starts_with(message), "{error} in\n{source}");
        assert_eq!((error.line, error.column), (caret_line - 1, column as u32), "{source}");
    }
}

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let error = parse("define void @f() {\r\n\trett void\r\n}").unwrap_err();
    assert_eq!(error.render("a b.ll"), "a b.ll:2:2: `rett` is not an instruction\n rett void\n ^");
}

#[test]
fn one_function_prints_with_the_types_that_it_names() {
    let source = "%struct.0 = type { { i8 } }\ndefine void @f(%struct.0 %a) {\n  ret void\n}\n";
    let module = parse(&format!("@g = global i8 0\n{source}")).unwrap().module;
    let function = module.functions.values().next().unwrap();
    assert_eq!(phizz_ir::text::function(&module, function), source);
}

/// What `opt-22` makes of a text, or else its complaint.
fn opt(text: &str, passes: &str) -> Result<String, String> {
    opt_of(Release::NEWEST, text, passes)
}

fn opt_of(release: Release, text: &str, passes: &str) -> Result<String, String> {
    let mut command = Command::new(format!("opt-{}", release.0));
    command
        .args([passes, "-S"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut opt = command.spawn().expect("opt is installed");
    opt.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = opt.wait_with_output().unwrap();
    let [text, complaint] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(text) } else { Err(complaint) }
}

fn llvm_accepts(files: Vec<(PathBuf, String)>) {
    assert!(!files.is_empty());
    for (path, source) in files {
        // The reference's tests write `iptr` for the integer that is as wide as a pointer.
        let text = print(&read(&path, &source.replace("iptr", "i64")));
        assert_eq!(opt(&text, "-passes=verify").err(), None, "{path:?}");
    }
}

#[test]
fn llvm_accepts_what_is_printed() {
    llvm_accepts([files("tests/text/read"), files("tests/reference")].concat());
}

#[test]
#[ignore = "needs ../shared"]
fn llvm_accepts_what_is_printed_of_the_shared_files() {
    llvm_accepts(files("../../../shared"));
}

#[test]
fn vectors_of_typed_pointers_are_cast() {
    let source = include_str!("read/vector-types.ll").split("define ptr @memory").next().unwrap();
    let text = phizz_ir::text::for_release(&parse(source).unwrap(), Release(14));
    assert!(text.contains("to <2 x { i8, [4 x i32] }*>"), "{text}");
    assert_eq!(opt_of(Release(14), &text, "-passes=verify").err(), None);
}
