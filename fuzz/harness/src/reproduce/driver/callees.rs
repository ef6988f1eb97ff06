//! The C functions that play what a program only declares, as [the oracle](crate::oracle) does.
//!
//! The C library plays its own functions, so a case that must call one in some way has no driver.

use phizz_ir::event::{Answer, Event, Reply, WriteBase};
use phizz_ir::input::Argument;
use phizz_ir::outcome::Object;
use phizz_ir::{Extension, Op, Signature, Type, text};
use phizz_programs::adapt::{self, adapter_name, record_fields, recorder_name};

use super::values::Location;
use super::{Writer, indented, label};

pub fn c_name(callee: Object) -> String {
    match callee {
        Object::Buffer(id) => format!("callee_{}", text::buffer_name(id)),
        Object::Global(global) => format!("callee_{}", global.as_u32()),
        Object::Local(_) => unreachable!("no local object is a function"),
    }
}

/// One function to play.
struct Role<'a> {
    callee: Object,
    /// Of its calls, unless the trial makes none.
    signature: Option<&'a Signature>,
    /// Whether an adapter hands it a record of the arguments.
    has_record: bool,
}

impl<'a> Writer<'a> {
    fn ordered(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        self.trial.expected.events.iter().filter(|event| event.is_ordered)
    }

    pub(super) fn all_calls_made(&self) -> Option<String> {
        let count = self.ordered().count();
        (count > 0).then(|| {
            format!("if (calls != {count}) FAIL(\"it returns after %d of {count} calls\", calls);")
        })
    }

    pub(super) fn callees(&mut self) -> Option<String> {
        let (module, mut text) = (self.module, String::new());
        let callbacks = self.trial.input.buffers.iter().filter(|it| it.1.is_function);
        let mut callees = Vec::from_iter(callbacks.map(|it| (Object::Buffer(it.0), None)));
        for (id, global) in module.globals.iter().filter(|it| it.1.declared_signature().is_some()) {
            if global.is_library_function() {
                self.trial
                    .expected
                    .events
                    .iter()
                    .all(|it| it.callee != Object::Global(id))
                    .then_some(())?;
            } else if !global.name.starts_with(&recorder_name("")) {
                callees.push((Object::Global(id), Some(global.name.as_str())));
            }
        }
        for (callee, symbol) in callees {
            let has_record =
                symbol.is_some_and(|it| module.function_named(&adapter_name(it)).is_some());
            let role =
                Role { callee, signature: self.signature_of(callee, has_record)?, has_record };
            let label = match symbol {
                Some(symbol) if has_record => {
                    label(symbol)?;
                    self.link_options
                        .push(format!("-Wl,--defsym,{symbol}={}", adapter_name(symbol)));
                    label(&recorder_name(symbol))?
                }
                Some(symbol) => label(symbol)?,
                None => String::new(),
            };
            text += &self.play(&role, &label)?;
        }
        if !text.is_empty() {
            self.declarations.insert("calls".into(), "static int calls;".into());
        }
        Some(text)
    }

    /// That of a callee's calls, if it gets any. `None` if they differ, or cannot be taken.
    fn signature_of(&self, callee: Object, has_record: bool) -> Option<Option<&'a Signature>> {
        let mut found = None;
        for event in self.trial.expected.events.iter().filter(|event| event.callee == callee) {
            let call = &self.module.functions[event.site.function][event.site.instruction];
            let Op::CallPointer(id) = call.op else { return None };
            let signature = self.module.types.signature(id);
            let is_direct = adapt::is_direct(signature, &call.annotations, &self.cpu.convention);
            (is_direct != has_record && *found.get_or_insert(signature) == signature)
                .then_some(())?;
        }
        Some(found)
    }

    fn play(&mut self, role: &Role, label: &str) -> Option<String> {
        let (name, shown) = (c_name(role.callee), self.name(role.callee));
        let (result, parameters) = match role.signature.filter(|_| !role.has_record) {
            Some(signature) => {
                let parameters = signature.parameters.iter().enumerate();
                let parameters = parameters
                    .map(|(index, it)| format!("{} argument_{index}", self.c_type(it.ty)));
                (self.c_type(signature.result.ty), Vec::from_iter(parameters).join(", "))
            }
            None => ("void", "byte *record".into()),
        };
        let heading = format!("{result} {name}({parameters})");
        self.declarations.insert(name, format!("{heading} {label};"));
        let mut lines = vec!["if (!is_running) _exit(CANNOT_TELL);".into()];
        let mut number = 0;
        for event in &self.trial.expected.events {
            if let Some(signature) = role.signature.filter(|_| event.callee == role.callee) {
                lines.push(self.serve(
                    (role, signature),
                    event,
                    event.is_ordered.then_some(number),
                )?);
            }
            number += usize::from(event.is_ordered);
        }
        lines.push(format!(
            "FAIL(\"after %d calls, it should not make this one of {shown}\", calls);"
        ));
        Some(format!("\n{heading} {{\n{}}}\n", indented(lines)))
    }

    /// The places of the scalars of each argument, and then of the result.
    fn places(&self, role: &Role, signature: &Signature) -> Vec<Vec<Location>> {
        let types = &self.module.types;
        if !role.has_record {
            let indices = 0..signature.parameters.len();
            return indices
                .map(|index| vec![Location::word(&format!("argument_{index}"))])
                .collect();
        }
        let place = |it: adapt::Field| {
            Location::in_memory("record", it.offset, it.size, types.layout().byte_order())
        };
        let fields = record_fields(signature, types, self.vscale()).into_iter();
        fields.map(|fields| fields.into_iter().map(place).collect()).collect()
    }

    /// An ordered call is known by its number, and any other by its arguments.
    fn serve(
        &mut self,
        (role, signature): (&Role, &Signature),
        event: &Event,
        number: Option<usize>,
    ) -> Option<String> {
        let (places, convention) = (self.places(role, signature), &self.cpu.convention);
        let mut conditions = Vec::from_iter(number.map(|number| format!("calls == {number}")));
        let mut lines = vec![format!("place = \"at a call of {}, \";", self.name(role.callee))];
        let mut scalars = event.arguments.iter().enumerate();
        for (position, (parameter, places)) in signature.parameters.iter().zip(&places).enumerate()
        {
            let is_extended = !role.has_record
                && parameter.attributes.extension != Extension::None
                && (convention.extends_stack_arguments || position < convention.arguments.len());
            let extension = is_extended.then_some((*parameter, convention.extended_argument_bits));
            for (place, ty) in
                places.iter().zip(self.module.types.scalars_at(parameter.ty, self.vscale()))
            {
                let (index, &scalar) = scalars.next()?;
                let expected =
                    (scalar, event.alternatives.iter().find(|it| it.0 == index).map(|it| it.1));
                conditions.extend(place.fits(expected).filter(|_| number.is_none()));
                let what = format!("argument {}", position + 1);
                lines.extend(self.expect_scalar(&what, place, ty, expected, extension)?);
            }
        }
        // What else tells such calls apart would need a search.
        let is_alone =
            self.trial.expected.events.iter().filter(|it| it.callee == role.callee).count() == 1;
        let has_pointers =
            event.arguments.iter().any(|it| matches!(it, phizz_ir::outcome::Scalar::Address(_)));
        (number.is_some() || is_alone || event.seen.is_empty() && !has_pointers).then_some(())?;
        for contents in &event.seen {
            lines.extend(self.expect_contents(contents)?);
        }
        lines.push("place = \"\";".into());
        lines.extend(number.map(|_| "calls++;".into()));
        match &event.reply {
            Some(reply) => lines.extend(self.reply((role, signature), reply, &places)?),
            None => lines.push("_exit(0);".into()),
        }
        let condition = if conditions.is_empty() { "1".into() } else { conditions.join(" && ") };
        Some(format!("if ({condition}) {{\n{}}}", indented(lines)))
    }

    fn reply(
        &mut self,
        (role, signature): (&Role, &Signature),
        reply: &Reply,
        places: &[Vec<Location>],
    ) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for write in &reply.writes {
            let base = match write.base {
                WriteBase::Object(object) if self.has_symbol(object) => self.start_of(object)?,
                WriteBase::Argument(position) => {
                    format!("(byte *)(uintptr_t){}", places[position][0].lowest())
                }
                WriteBase::Object(_) | WriteBase::Passed { .. } => return None,
            };
            let held = |offset| {
                format!("(byte *)(uintptr_t)load({base} + (intptr_t){offset:#x}, sizeof(void *))")
            };
            let (base, value) = (
                write.through.map_or(base.clone(), held),
                self.passed(&write.value, &Type::I64.into())?,
            );
            lines.push(format!(
                "store({base} + (intptr_t){:#x}, {}, {value});",
                write.offset, write.size
            ));
        }
        let result = match reply.answer {
            Answer::Nothing => None,
            Answer::Value(ref value) if role.has_record => {
                lines.extend(self.fill_record(signature, value)?);
                None
            }
            _ if role.has_record => return None,
            Answer::Value(ref value) => Some(self.passed(value, &signature.result)?),
            Answer::Passed(position) => Some(places[position][0].lowest().into()),
            Answer::Fresh { size, alignment } => Some(format!(
                "(uintptr_t)memset(aligned_alloc({alignment}, {size} + 1), 0, {size})"
            )),
        };
        lines.extend(result.iter().map(|result| format!("uint64_t result = {result};")));
        lines.extend([
            "soil_machine();".into(),
            format!("return{};", if result.is_some() { " result" } else { "" }),
        ]);
        Some(lines)
    }

    fn fill_record(&mut self, signature: &Signature, value: &Argument) -> Option<Vec<String>> {
        let types = &self.module.types;
        let fields = record_fields(signature, types, self.vscale()).pop()?;
        let mut scalars = Vec::new();
        value.push_scalars(signature.result.ty, types, self.vscale(), &mut scalars);
        let mut lines = Vec::new();
        for (field, scalar) in fields.iter().zip(scalars) {
            let Argument::Scalar(bits) = scalar else {
                let pointer = self.passed(&scalar, &Type::I64.into())?;
                lines.push(format!("store(record + {}, {}, {pointer});", field.offset, field.size));
                continue;
            };
            let mut bytes = vec![0; field.size as usize];
            types.layout().byte_order().write(bits, &mut bytes);
            let escaped = String::from_iter(bytes.iter().map(|byte| format!("\\x{byte:02x}")));
            lines
                .push(format!("memcpy(record + {}, \"{escaped}\", {});", field.offset, field.size));
        }
        Some(lines)
    }
}
