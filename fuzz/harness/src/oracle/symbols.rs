//! Checks what an object's symbols promise to other objects, which no run of its code shows.

use phizz_ir::annotation::{Annotations, Meaning, Slot};
use phizz_ir::{GlobalData, Linkage};

use super::initialisers::handed_out;
use crate::case::Case;
use crate::loader::{Linked, Scope};
use crate::verdict::{Failure, Kind, Symptom};

/// Checks the entry point, the functions that it calls itself, and the globals.
pub fn check(case: &Case, linked: &Linked) -> Result<(), Failure> {
    let (module, entry) = (&case.module, &case.module.functions[case.entry]);
    let callees = entry.callees().map(|callee| &module.functions[callee]);
    for function in [entry].into_iter().chain(callees) {
        if is_exported(function.linkage, &function.annotations) {
            check_export(&function.name, &function.annotations, linked)?;
        }
    }
    for global in module.globals.values().filter(|it| is_exported(it.linkage, &it.annotations)) {
        check_export(&global.name, &global.annotations, linked)?;
        check_alignment(global, linked)?;
        if !global.read_only
            && !is_placed(&global.annotations)
            && linked.symbol(&global.name).is_some_and(|symbol| !symbol.is_writable)
        {
            return Err(wrong(
                Symptom::ReadOnlyVariable,
                &global.name,
                "lies in a read-only section",
            ));
        }
    }
    // A compiler that sees every use of a global may give it less.
    handed_out(case).try_for_each(|global| check_alignment(&module.globals[global], linked))
}

fn is_exported(linkage: Linkage, annotations: &Annotations) -> bool {
    linkage == Linkage::External
        && !annotations.has(&Meaning::Declared)
        && !annotations.has(&Meaning::Discardable)
}

/// Whether the program may have chosen the section, which can be read-only or never be loaded.
fn is_placed(annotations: &Annotations) -> bool {
    annotations.at(Slot::Placement).next().is_some()
}

fn wrong(symptom: Symptom, name: &str, problem: &str) -> Failure {
    Failure::new(Kind::WrongCode, symptom, format!("@{name} {problem}"))
}

fn check_export(name: &str, annotations: &Annotations, linked: &Linked) -> Result<(), Failure> {
    // A compiler may spell any other name otherwise in its object, as `x86_vectorcallcc` does.
    let is_plain = || {
        !annotations.has(&Meaning::Convention)
            && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
    };
    let problem = match linked.symbol(name) {
        Some(symbol) if symbol.scope == Scope::Local => "is exported, but its symbol is local",
        None if is_plain() && !is_placed(annotations) => "is exported, but has no symbol",
        _ => return Ok(()),
    };
    Err(wrong(Symptom::LostExport, name, problem))
}

fn check_alignment(global: &GlobalData, linked: &Linked) -> Result<(), Failure> {
    match linked.symbol(&global.name).map(|symbol| symbol.alignment) {
        Some(actual) if actual < global.alignment.into() => {
            let problem = format!("should be aligned to {}, but is to {actual}", global.alignment);
            Err(wrong(Symptom::MisalignedGlobal, &global.name, &problem))
        }
        _ => Ok(()),
    }
}
