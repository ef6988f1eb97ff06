//! The promises and hints that programs carry.

use phizz_ir::Release;
use phizz_platform::Target;
use phizz_programs::generate::{Features, Settings, from_seed};

use crate::{check, outside};

/// The text of some programs, each of which is sound.
fn text(settings: &Settings, count: u64) -> String {
    let cases = (0..count).map(|index| from_seed(20, index, settings));
    cases.inspect(check).map(|case| case.module.to_string()).collect()
}

fn annotated(release: Release) -> Settings {
    let forced = Features::PROMISES | Features::HINTS | Features::CALLS | Features::MEMORY;
    Settings { forced, ..outside(Target::X86_64, release) }
}

const WORDS: &str = "range( !range nonnull !nonnull dereferenceable( !dereferenceable !align !noundef \
    noalias memory(none) memory(argmem captures(none) captures(address) readonly writeonly initializes( \
    returned willreturn norecurse \"align\"( \"dereferenceable\"( optsize minsize private weak_odr \
    branch_weights frame-pointer sspstrong fastcc tailcc preserve_mostcc musttail";

#[test]
fn each_kind_appears_and_changes_no_outcome() {
    let text = text(&annotated(Release::NEWEST), 1000);
    assert_eq!(Vec::from_iter(WORDS.split(' ').filter(|word| !text.contains(word))), [""; 0]);
}

#[test]
fn an_old_release_gets_the_old_spellings() {
    let text = text(&annotated(Release(14)), 200);
    assert!(text.contains("nocapture") && text.contains("argmemonly") && !text.contains("range("));
}

#[test]
fn a_compiler_that_does_not_ask_gets_none() {
    let text = text(&Settings::default(), 100);
    assert_eq!(Vec::from_iter(WORDS.split(' ').filter(|word| text.contains(word))), [""; 0]);
}
