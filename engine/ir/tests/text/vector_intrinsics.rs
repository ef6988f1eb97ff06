//! The vector intrinsics in the releases that are installed.

use phizz_ir::text::for_release;
use phizz_ir::{Op, Release};

use super::{files, opt_of, read};

/// LLVM takes a name that it does not know for an ordinary function, which gets no attributes.
#[test]
fn a_release_knows_the_intrinsics_that_it_is_said_to_have() {
    for (path, source) in files("tests/reference/intrinsics") {
        let program = read(&path, &source);
        for release in [14, 16, 19, 22].map(Release) {
            let (mut text, mut known) = (for_release(&program, release), Vec::new());
            for node in program.module.functions.values().flat_map(|it| it.nodes_in_use()) {
                let Op::Vector(op) = node.op else { continue };
                let Some(name) = op.portable_name(release) else { continue };
                match release.has_operation(node.op, node.ty) {
                    true => known.push(format!("@llvm.{name}.")),
                    false => {
                        text = text.replace(&format!("@llvm.{name}."), &format!("@llvm.no.{name}."))
                    }
                }
            }
            let verified = opt_of(release, &text, "-passes=verify").unwrap();
            let unknown =
                verified.lines().filter(|it| it.starts_with("declare") && !it.contains('#'));
            let unknown = String::from_iter(unknown);
            for name in known {
                assert!(text.contains(&name) && !unknown.contains(&name), "{name} in {release:?}");
            }
        }
    }
}
