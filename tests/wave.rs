//! The wave targets on what the generator seldom or never writes.

mod common;

use std::fmt::Write;

use serde_json::Value;

/// The report on a file, for both wave sizes.
fn check(text: &str) -> (i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.ll"), text).unwrap();
    common::json(folder.path(), &["check", "a.ll", "--target", "wave32", "--target", "wave64"])
}

fn assert_right(text: &str) {
    let (status, report) = check(text);
    assert_eq!((status, report["skipped"].as_u64()), (0, Some(0)), "{report:#}");
}

#[test]
fn both_units_divide_at_the_edges() {
    let mut text = String::new();
    for bits in [32, 64] {
        let top = 1u128 << (bits - 1);
        let edges = [1, 3, (1 << (bits / 2)) + 1, top / 3, top - 1, top + 1, 2 * top - 1];
        for op in ["udiv", "urem", "sdiv", "srem"] {
            for unit in ["", "inreg"] {
                let (name, ty) = (format!("@{op}{bits}{unit}"), format!("i{bits}"));
                for (left, right) in edges.iter().flat_map(|left| edges.map(|right| (left, right)))
                {
                    writeln!(text, "; run: {name}({left}, {right})").unwrap();
                }
                let head = format!("define {ty} {name}({ty} {unit} %a, {ty} {unit} %b)");
                writeln!(text, "{head} {{\n  %c = {op} {ty} %a, %b\n  ret {ty} %c\n}}").unwrap();
            }
        }
    }
    assert_right(&text);
}

#[test]
fn library_functions_become_loops() {
    assert_right(include_str!("wave/library.ll"));
}

#[test]
fn jumps_reach_over_more_than_128_kib() {
    let mut text = String::from(
        "; run: @f(1, 3)\n; run: @f(2, 5)\ndefine i64 @f(i8 %count, i64 %start) {\nentry:\n  br label %loop\nloop:
  %left = phi i8 [ %count, %entry ], [ %fewer, %body ]
  %x0 = phi i64 [ %start, %entry ], [ %x3000, %body ]
  %done = icmp eq i8 %left, 0\n  br i1 %done, label %exit, label %body\nbody:\n",
    );
    (0..3000)
        .for_each(|at| writeln!(text, "  %x{} = mul i64 %x{at}, 12345678901", at + 1).unwrap());
    text += "  %fewer = sub i8 %left, 1\n  br label %loop\nexit:\n  ret i64 %x0\n}\n";
    assert_right(&text);
}

#[test]
fn what_a_wave_cannot_do_is_skipped_by_name() {
    let (_, report) = check(include_str!("wave/refused.ll"));
    assert_eq!(report["programs"], 0);
    for cause in ["a call", "a writable global", "an irreducible loop", "bytes of private memory"] {
        assert!(report.to_string().contains(cause), "{cause} is not in {report:#}");
    }
}
