//! What only a run shows of the loader: its tables and veneers, and where it puts an image.

use std::process::Command;

use phizz_compilers::Llvm;
use phizz_emulators::Region;
use phizz_harness::Target;
use phizz_harness::compiler::Compiler;
use phizz_harness::files::{Check, Status};
use phizz_harness::loader::load;
use phizz_harness::setup::Setup;
use phizz_harness::source::Source;
use phizz_harness::tool::Limits;

use crate::native::succeed;

fn llc(flags: &[&str]) -> Llvm {
    let flags = Vec::from_iter(flags.iter().map(|&flag| flag.into()));
    Llvm::new("llc-22", &flags, Limits::default()).unwrap()
}

fn assert_right(text: &str, target: Target, llc: &Llvm) {
    let check = Check { setup: &Setup::new(llc), targets: &[target], jobs: 1 };
    let report = check.run(&[Source::of("f.ll".as_ref(), text.into()).unwrap()], &|_| {}).unwrap();
    let wrong = Vec::from_iter(report.functions.iter().filter(|it| it.status != Status::Agreed));
    assert!(
        wrong.is_empty() && !report.functions.is_empty(),
        "{target} {:?}: {wrong:#?}",
        llc.flags()
    );
}

#[test]
fn calls_cross_between_modes() {
    for (text, target) in
        [(include_str!("interworking.ll"), "arm"), (include_str!("toc.ll"), "ppc64le")]
    {
        for flags in [&["-O2"][..], &["-O2", "-relocation-model=pic", "-function-sections"]] {
            assert_right(text, target.parse().unwrap(), &llc(flags));
        }
    }
}

#[test]
fn each_code_model_runs() {
    for target in Target::all().filter(|target| !target.is_wave()) {
        for flags in [
            ["-relocation-model=static", "-code-model=small"],
            ["-relocation-model=pic", "-code-model=small"],
            ["-relocation-model=static", "-code-model=medium"],
            ["-relocation-model=pic", "-code-model=medium"],
            ["-relocation-model=static", "-code-model=large"],
        ] {
            let llc = llc(&flags);
            // Not every target has the others.
            if flags[1].ends_with("small") || llc.refusal(target).is_none() {
                assert_right(include_str!("code_models.ll"), target, &llc);
            }
        }
    }
}

#[test]
fn an_absolute_address_is_noticed_and_decides_where_the_image_lies() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("data.s");
    for target in Target::all() {
        let bits = target.object_format.address_bits();
        // `.dc.a` is as wide as an address.
        for (text, expected) in [
            (".data\n.dc.a datum", None),
            (".section .rodata\n.long datum - .", None),
            (".text\n.dc.a datum", Some(bits)),
            (".section .rodata\n.dc.a datum", Some(bits)),
            (".data\n.long datum", (bits > 32).then_some(32)),
        ] {
            std::fs::write(&file, format!("{text}\n.data\n.globl datum\ndatum: .byte 0\n"))
                .unwrap();
            let options = ["-filetype=obj", "-triple", target.triple];
            let object = succeed(Command::new("llvm-mc-22").args(options).arg(&file));
            let linked = load(&object, target).unwrap();
            assert_eq!(linked.absolute_address_bits, expected, "{target}: {text}");
            let is_high = linked.image.address_map.base(Region::Code) >> 32 != 0;
            assert_eq!(is_high, bits > 32 && expected != Some(32), "{target}: {text}");
        }
    }
}
