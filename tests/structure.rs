//! The rules of `docs/architecture.md` that the compiler does not enforce.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

/// Each crate, and those of the project that it may link.
const DEPENDENCIES: [(&str, &str); 10] = [
    ("ir", ""),
    ("platform", ""),
    ("emulators", "platform"),
    ("engine", "ir"),
    ("verify", "ir"),
    ("verify-engine", "ir engine verify"),
    ("programs", "ir platform"),
    ("preload", ""),
    ("harness", "ir platform emulators verify programs preload"),
    ("compilers", "ir platform emulators engine verify verify-engine programs preload harness"),
];

/// Apache-2.0 by itself may not.
const COMPATIBLE: [&str; 11] = [
    "MIT",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "Zlib",
    "Unlicense",
    "Unicode-3.0",
    "CC0-1.0",
    "Apache-2.0 WITH LLVM-exception",
    "GPL-2.0",
    "GPL-2.0-only",
];

fn cargo_tree(options: &str) -> String {
    let mut command = Command::new(env!("CARGO"));
    command.args("tree --locked --offline --prefix none".split(' ')).args(options.split(' '));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The Rust files under a folder, each without its comments and its tests.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|&line| line != "mod tests {");
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
        (path.strip_prefix(&root).unwrap().into(), code.join("\n"))
    };
    paths.filter(|path| path.extension() == Some("rs".as_ref())).map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|it| !it.is_empty())
}

fn is_compatible(expression: &str) -> bool {
    let expression = expression.replace(['(', ')'], "").replace('/', " OR ");
    expression
        .split(" AND ")
        .all(|choice| choice.split(" OR ").any(|licence| COMPATIBLE.contains(&licence.trim())))
}

/// Everything that the `phizz` command links may be distributed under GPL-2.0-only.
#[test]
fn each_dependency_has_a_compatible_licence() {
    assert!(
        !is_compatible("Apache-2.0") && !is_compatible("MIT AND GPL-3.0") && !is_compatible("")
    );
    let listing = cargo_tree("--edges normal,no-proc-macro --format {l}|{p}");
    assert!(listing.contains("unicorn-engine"));
    let refused = Vec::from_iter(
        listing.lines().filter(|line| !is_compatible(line.split('|').next().unwrap())),
    );
    assert_eq!(refused, [""; 0]);
}

#[test]
fn each_crate_links_only_those_below_it() {
    for (name, allowed) in DEPENDENCIES {
        let listing = cargo_tree(&format!("--edges normal,build --all-features -p phizz-{name}"));
        let own = listing.lines().filter_map(|line| line.strip_prefix("phizz-")?.split(' ').next());
        let linked = BTreeSet::from_iter(own.skip(1));
        assert_eq!(linked, allowed.split_whitespace().collect(), "{name}");
    }
}

#[test]
fn each_module_of_the_harness_uses_only_those_declared_before_it() {
    let files = sources("fuzz/harness/src");
    let (_, root) = files.iter().find(|(path, _)| path == "lib.rs").unwrap();
    let declared = root.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let (layers, mut uses) = (Vec::from_iter(declared), 0);
    let height = |name: &str| layers.iter().position(|&layer| layer == name);
    for (path, code) in &files {
        let own = height(words(path.to_str().unwrap()).next().unwrap());
        for rest in code.split("crate::").skip(1).filter(|_| own.is_some()) {
            let list = rest.strip_prefix('{').and_then(|rest| rest.split(';').next());
            for used in
                words(list.unwrap_or(rest)).take(if list.is_some() { usize::MAX } else { 1 })
            {
                assert!(height(used) <= own, "{} uses {used}", path.display());
                uses += usize::from(height(used).is_some());
            }
        }
    }
    assert!(uses > 100);
}

#[test]
fn no_two_types_of_the_harness_share_a_name() {
    let mut places = BTreeMap::<&str, Vec<&Path>>::new();
    let files = sources("fuzz/harness/src");
    for (path, code) in &files {
        let definitions = code.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| {
            words(line)
                .skip_while(|word| !["struct", "enum", "trait", "type"].contains(word))
                .nth(1)
        });
        definitions.for_each(|name| places.entry(name).or_default().push(path));
    }
    assert!(places.len() > 80);
    places.retain(|_, paths| paths.len() > 1);
    assert_eq!(places, BTreeMap::new());
}

/// The engine's own targets have interpreters and rules besides.
#[test]
fn only_its_record_names_a_target_for_outside_compilers() {
    let engines = phizz_compilers::engine::targets();
    let others = Vec::from_iter(phizz_harness::Target::all().filter(|it| !engines.contains(it)));
    assert!(!others.is_empty());
    let folders =
        ["src", "fuzz/harness/src", "fuzz/programs/src", "fuzz/compilers/src", "verify/src"];
    for (path, code) in folders.into_iter().flat_map(sources) {
        let names = |target: &&phizz_harness::Target| {
            let name = target.name;
            code.contains(&format!("\"{name}\""))
                || code.contains(&format!("::{}", name.to_uppercase()))
        };
        assert_eq!(others.iter().find(names), None, "{}", path.display());
    }
}
