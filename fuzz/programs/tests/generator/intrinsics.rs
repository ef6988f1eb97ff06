//! The vector intrinsics, vectors of pointers and fixed-point arithmetic.

use std::collections::HashSet;

use phizz_ir::{Op, Release, Type};
use phizz_platform::Target;
use phizz_programs::generate::{Features, Settings, from_seed};

use super::{check, nodes, outside};

/// The names of the intrinsics in some programs, each of which is sound and fit for the release.
fn names(target: Target, release: Release, count: u64) -> HashSet<&'static str> {
    let forced = Features::VECTOR_INTRINSICS | Features::POINTER_VECTORS | Features::FIXED_POINT;
    let settings = Settings { forced, ..outside(target, release) };
    let mut names = HashSet::new();
    for case in (0..count).map(|index| from_seed(6, index, &settings)) {
        check(&case);
        names.extend(nodes(&case).filter_map(|node| match node.op {
            Op::Vector(op) => {
                assert!(release.has_operation(node.op, node.ty), "{op:?}");
                op.portable_name(Release::NEWEST)
            }
            Op::FixedPoint(op) => Some(op.into()),
            Op::ElementPointer(_) if node.ty != Type::Ptr => Some("getelementptr"),
            Op::Alloca { ty, .. } if ty.is_scalable() => Some("alloca"),
            _ => None,
        }));
    }
    names
}

#[test]
fn each_target_gets_the_kinds_that_it_compiles() {
    let everywhere = "getelementptr masked.gather masked.scatter masked.compressstore vector.insert \
        vector.extract vector.reverse vector.splice vector.interleave2 vector.deinterleave2 \
        experimental.cttz.elts vector.partial.reduce.add";
    for (target, count, further) in [
        (Target::X86_64, 1200, "masked.expandload vp.add vp.merge smul.fix udiv.fix.sat"),
        (Target::SVE, 400, "alloca loop.dependence.war.mask"),
        (
            "riscv64".parse().unwrap(),
            1500,
            "alloca vp.add vp.icmp vp.fadd vp.load experimental.vp.splice",
        ),
    ] {
        let names = names(target, Release::NEWEST, count);
        let wanted = everywhere.split(' ').chain(further.split(' '));
        let missing = Vec::from_iter(wanted.filter(|name| !names.contains(name)));
        assert!(missing.is_empty(), "{missing:?} on {target}");
    }
}

#[test]
fn an_old_release_gets_only_what_it_has() {
    let names = names("riscv64".parse().unwrap(), Release(16), 300);
    assert!(names.contains("vp.merge") && !names.contains("experimental.cttz.elts"));
}
