//! Everything that the `phizz` command links may be distributed under GPL-2.0-only.

use std::process::Command;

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

fn is_compatible(expression: &str) -> bool {
    let expression = expression.replace(['(', ')'], "").replace('/', " OR ");
    expression
        .split(" AND ")
        .all(|choice| choice.split(" OR ").any(|licence| COMPATIBLE.contains(&licence.trim())))
}

#[test]
fn each_dependency_has_a_compatible_licence() {
    assert!(
        !is_compatible("Apache-2.0") && !is_compatible("MIT AND GPL-3.0") && !is_compatible("")
    );
    let arguments =
        "tree --locked --offline --edges normal,no-proc-macro --prefix none --format {l}|{p}";
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    assert!(listing.contains("unicorn-engine"), "{}", String::from_utf8_lossy(&output.stderr));
    let refused = Vec::from_iter(
        listing.lines().filter(|line| !is_compatible(line.split('|').next().unwrap())),
    );
    assert_eq!(refused, [""; 0]);
}
