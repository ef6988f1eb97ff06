//! Two functions of one module, and what must be known of them before any proof.

use phizz_ir::annotation::{Annotation, Meaning};
use phizz_ir::{
    Attributes, Builtin, Constant, Function, FunctionId, Module, Op, Parameter, Type, Types,
};
use rustc_hash::FxHashSet;

use crate::objects::Objects;

/// Dropped attributes that only add poison or undefined behaviour. A source without them is more
/// defined, so what refines it refines the original.
const PROMISES: &str = "\
    align argmemonly captures dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null \
    inaccessiblemem_or_argmemonly inaccessiblememonly initializes inrange memory mustprogress \
    noalias nocapture nocreateundeforpoison nofpclass nonnull norecurse noreturn noundef range \
    readnone readonly returned speculatable tail vscale_range willreturn writable writeonly \
    llvm.lifetime fast nnan ninf";
/// A proof shows that the target ends whenever the source does, so it keeps these of the source's.
const TERMINATION: [&str; 2] = ["mustprogress", "willreturn"];
const EXTERNAL_GLOBAL: &str = "external global";

pub struct Pair<'a> {
    pub module: &'a Module,
    /// The source, then the target.
    pub ids: [FunctionId; 2],
    pub survey: Survey<'a>,
    /// Whether the module's own functions may pass it `undef`.
    pub is_called: bool,
}

/// What the two functions and their callees hold.
#[derive(Default)]
pub struct Survey<'a> {
    /// Whether anything in the module can make `undef`.
    pub may_have_undef: bool,
    pub has_lifetimes: bool,
    /// The unmodelled attributes of each side.
    unmodelled: [Vec<&'a str>; 2],
    foreign_type: Option<Type>,
}

impl<'a> Pair<'a> {
    pub fn new(
        module: &'a Module,
        ids: [FunctionId; 2],
        may_have_undef: bool,
        is_called: bool,
    ) -> Pair<'a> {
        let mut survey = Survey { may_have_undef, ..Survey::default() };
        (0..2).for_each(|side| survey.visit(module, ids[side], side));
        Pair { module, ids, survey, is_called }
    }

    pub fn functions(&self) -> [&'a Function; 2] {
        self.ids.map(|id| &self.module.functions[id])
    }

    pub fn objects(&self) -> Objects<'a> {
        let is_external =
            self.module.globals.values().any(|it| it.annotations.has(&Meaning::Declared));
        Objects::new(self.module, !is_external)
    }

    /// Why the functions cannot be compared at all.
    pub fn obstacle(&self) -> Option<String> {
        let convention = |parameter: &Parameter| {
            let attributes = parameter.attributes;
            let alignment =
                attributes.alignment.filter(|_| attributes.byval.or(attributes.sret).is_some());
            (parameter.ty, Attributes { noundef: false, alignment, ..attributes })
        };
        let [ours, theirs] = self.functions().map(|Function { signature, .. }| {
            signature.parameters.iter().chain([&signature.result]).map(convention)
        });
        if let Some(ty) = self.survey.foreign_type {
            return Some(format!(
                "the prover lacks vectors, such as {}",
                phizz_ir::text::ty(self.module, ty)
            ));
        }
        (!ours.eq(theirs)).then(|| "the signatures differ".into())
    }

    /// Whether the target alone calls a parameter `noundef`, which a caller may then break with `undef`.
    pub fn adds_noundef(&self) -> bool {
        let [ours, theirs] = self.functions().map(|function| &function.signature.parameters);
        ours.iter()
            .zip(theirs)
            .any(|(ours, theirs)| theirs.attributes.noundef && !ours.attributes.noundef)
    }

    /// An unmodelled attribute that a proof would overlook.
    pub fn spoils_proof(&self) -> Option<&'a str> {
        let [ours, theirs] = &self.survey.unmodelled;
        let is_promise = |name: &str| {
            name.starts_with('!')
                || name == "assume bundle"
                || PROMISES.split(' ').any(|known| known == name)
        };
        let own = &self.functions()[0].annotations;
        let is_kept =
            |name: &str| TERMINATION.contains(&name) && own.iter().any(|own| own.name() == name);
        let spoilers = ours
            .iter()
            .filter(|name| !is_promise(name))
            .chain(theirs.iter().filter(|name| !is_kept(name)));
        spoilers.copied().find(|&name| name != EXTERNAL_GLOBAL)
    }

    /// An unmodelled attribute that may excuse a difference between two runs that end.
    pub fn spoils_refutation(&self) -> Option<&'a str> {
        let [ours, theirs] = &self.survey.unmodelled;
        let loosening = theirs.iter().filter(|name| {
            !name.starts_with('!') && !PROMISES.split(' ').any(|known| known == **name)
        });
        ours.iter().chain(loosening).copied().find(|name| !TERMINATION.contains(name))
    }
}

impl<'a> Survey<'a> {
    fn visit(&mut self, module: &'a Module, entry: FunctionId, side: usize) {
        let (mut pending, mut seen) = (vec![entry], FxHashSet::from_iter([entry]));
        while let Some(id) = pending.pop() {
            let function = &module.functions[id];
            let is_harmless = |it: &&Annotation| {
                !matches!(
                    it.meaning,
                    Meaning::Promise(_)
                        | Meaning::Unknown
                        | Meaning::NullIsValid
                        | Meaning::LooseFloats
                )
            };
            self.unmodelled[side].extend(
                function.all_annotations().filter(|it| !is_harmless(it)).map(Annotation::name),
            );
            for node in nodes(function) {
                match node.op {
                    Op::Call(callee) if seen.insert(callee) => pending.push(callee),
                    Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd) => {
                        self.has_lifetimes = true
                    }
                    _ => {}
                }
                self.foreign_type =
                    self.foreign_type.or_else(|| foreign_type(&module.types, node.ty));
            }
            let result = function.signature.result.ty;
            self.foreign_type = self.foreign_type.or_else(|| foreign_type(&module.types, result));
        }
    }
}

/// A function's parameters, instructions and operands.
fn nodes(function: &Function) -> impl Iterator<Item = &phizz_ir::Node> {
    let with_operands =
        |value| std::iter::once(value).chain(function[value].operands.iter().copied());
    function
        .parameters()
        .chain(function.all_instructions().flat_map(with_operands))
        .map(|value| &function[value])
}

fn foreign_type(types: &Types, ty: Type) -> Option<Type> {
    let is_foreign = |ty: &Type| *ty != Type::Void && ty.bits() == 0;
    match ty {
        Type::Aggregate(_) => types.leaves(ty).into_iter().map(|(leaf, _)| leaf).find(is_foreign),
        _ => Some(ty).filter(is_foreign),
    }
}

/// Whether a value or a byte of the module's can be `undef`, although no input is.
pub fn may_have_undef(module: &Module) -> bool {
    let types = &module.types;
    let has_padding = |ty: Type| {
        let used: u64 = types.leaves(ty).iter().map(|(leaf, _)| u64::from(leaf.bits())).sum();
        used != 8 * types.store_size(ty)
    };
    let in_global = module.globals.values().any(|global| {
        let is_plain = matches!(global.initialiser, Constant::Zero | Constant::Bytes(_));
        !is_plain
            && (has_padding(global.ty)
                || types.size(global.ty) != types.store_size(global.ty)
                || holds_undef(&global.initialiser))
    });
    in_global
        || module.functions.values().any(|function| {
            nodes(function).any(|node| match node.op {
                Op::Undef | Op::Alloca { .. } | Op::Ownership(_) => true,
                Op::Store { .. } => has_padding(function[node.operands[0]].ty),
                _ => false,
            }) || function
                .signature
                .parameters
                .iter()
                .any(|parameter| parameter.attributes.byval.is_some())
        })
}

fn holds_undef(constant: &Constant) -> bool {
    match constant {
        Constant::Members(members) => members.iter().any(holds_undef),
        _ => *constant == Constant::Undef,
    }
}
