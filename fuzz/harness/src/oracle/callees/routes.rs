//! Where each call of a trial reaches the oracle, and in what form.

use phizz_ir::annotation::Meaning;
use phizz_ir::event::Event;
use phizz_ir::input::BufferId;
use phizz_ir::outcome::Object;
use phizz_ir::{Module, Node, Op, Signature, SignatureId};
use phizz_platform::machine::Convention;
use phizz_programs::adapt::{self, adapter_name, recorder_name};
use rustc_hash::FxHashMap;

use crate::case::Trial;
use crate::loader::Linked;
use crate::verdict::Problem;

/// The way of one event.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// `None` if the object names no such function.
    pub address: Option<u64>,
    pub signature: &'a Signature,
    /// Whether it comes through an adapter.
    pub has_record: bool,
}

#[derive(Default)]
pub struct Routes<'a> {
    /// One for each event.
    pub events: Vec<Route<'a>>,
    /// The address that the program gets for each of the input's functions, and its symbol, if any.
    pub callbacks: FxHashMap<BufferId, (u64, Option<&'a str>)>,
}

fn call_of<'a>(module: &'a Module, event: &Event) -> (&'a Node, SignatureId) {
    let node = &module.functions[event.site.function][event.site.instruction];
    let Op::CallPointer(signature) = node.op else { unreachable!("only such a call is an event") };
    (node, signature)
}

impl<'a> Routes<'a> {
    pub fn of(
        module: &'a Module,
        linked: &Linked,
        trial: &Trial,
        convention: &Convention,
    ) -> Result<Routes<'a>, Problem> {
        let (mut routes, events) = (Routes::default(), &trial.expected.events);
        let is_direct = |(node, id): (&Node, _)| {
            adapt::is_direct(module.types.signature(id), &node.annotations, convention)
        };
        for (buffer, _) in trial.input.buffers.iter().filter(|it| it.1.is_function) {
            let first = events
                .iter()
                .find(|it| it.callee == Object::Buffer(buffer))
                .map(|it| call_of(module, it));
            let place = match first.filter(|&call| !is_direct(call)) {
                None => (linked.spare_import(routes.callbacks.len()), None),
                Some((node, id)) => {
                    let mut symbols = adapt::callbacks(module, node, module.types.signature(id));
                    let free = symbols
                        .find(|&symbol| routes.callbacks.values().all(|it| it.1 != Some(symbol)));
                    (free.and_then(|it| linked.address_of(&adapter_name(it))), free)
                }
            };
            let address = place.0.ok_or_else(|| {
                Problem::unsupported("a function pointer that phizz cannot supply")
            })?;
            routes.callbacks.insert(buffer, (address, place.1));
        }
        let mut known = FxHashMap::default();
        for event in events {
            let key = (event.callee, event.site.function, event.site.instruction);
            let route = known.entry(key).or_insert_with(|| {
                routes.route(module, linked, event, is_direct(call_of(module, event)))
            });
            routes.events.push(
                route.ok_or_else(|| {
                    Problem::unsupported("a call whose arguments phizz cannot take")
                })?,
            );
        }
        Ok(routes)
    }

    fn route(
        &self,
        module: &'a Module,
        linked: &Linked,
        event: &Event,
        is_direct: bool,
    ) -> Option<Route<'a>> {
        let ((node, id), caller) = (call_of(module, event), &module.functions[event.site.function]);
        let signature = module.types.signature(id);
        let (address, symbol) = match (caller.named_callee(node), event.callee) {
            (Some(global), _) | (_, Object::Global(global)) => {
                let name = &module.globals[global].name;
                (linked.address_of(name), Some(name.as_str()))
            }
            (_, Object::Buffer(buffer)) => {
                self.callbacks.get(&buffer).map(|it| (Some(it.0), it.1))?
            }
            (_, Object::Local(_)) => return None,
        };
        let Some((symbol, adapter)) =
            symbol.and_then(|it| Some((it, module.function_named(&adapter_name(it))?)))
        else {
            return is_direct.then_some(Route { address, signature, has_record: false });
        };
        let adapter = &module.functions[adapter];
        let [ours, theirs] = [caller, adapter].map(|it| it.annotations.with(&Meaning::Processor));
        let mut leaves = signature.passed().flat_map(|it| module.types.leaves(it.ty));
        let is_passed_alike =
            ours.eq(theirs) || !leaves.any(|(leaf, _)| leaf.is_fixed_vector() || leaf.is_float());
        (is_passed_alike && adapt::takes(adapter, node, signature)).then(|| Route {
            address: linked.address_of(&recorder_name(symbol)),
            signature,
            has_record: true,
        })
    }
}
