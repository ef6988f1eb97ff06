//! Takes the arguments of a call from the machine, compares them, and gives the result back.

use phizz_emulators::{Access, CallError, CalleeView};
use phizz_ir::event::Event;
use phizz_ir::input::Argument;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Parameter, Signature, Type};
use phizz_programs::adapt::{Field, record_fields};

use super::routes::Route;
use crate::oracle::Oracle;
use crate::verdict::{Problem, Symptom};

/// What the machine has passed.
#[derive(Default)]
pub struct Arguments<'a> {
    signature: Option<&'a Signature>,
    /// The scalars of each argument. One that came directly has all of its last word.
    values: Vec<Vec<u128>>,
    /// The record's address, and the fields for the result.
    record: Option<(u64, Vec<Field>)>,
}

impl Oracle<'_> {
    fn vscale(&self) -> u32 {
        self.case.headers.vector_length.unwrap_or(LEAST_VECTOR_BITS)
            / self.case.module.types.layout().granule_bits()
    }
}

impl<'a> Arguments<'a> {
    /// Does nothing if it has read them with this signature.
    pub fn read(
        &mut self,
        oracle: &Oracle,
        route: &Route<'a>,
        callee: &mut dyn CalleeView,
    ) -> Result<(), CallError> {
        let (types, signature) = (&oracle.case.module.types, route.signature);
        if self.signature.replace(signature).is_some_and(|earlier| earlier == signature) {
            return Ok(());
        }
        callee.rewind();
        if !route.has_record {
            let read =
                |parameter: &Parameter| Ok(vec![callee.argument(types.bits(parameter.ty))?.into()]);
            self.values =
                signature.parameters.iter().map(read).collect::<Result<_, CallError>>()?;
            return Ok(());
        }
        let (start, mut fields) = (
            callee.argument(types.bits(Type::Ptr))?,
            record_fields(signature, types, oracle.vscale()),
        );
        self.record = fields.pop().map(|result| (start, result));
        let mut read = |field: &Field| {
            Ok(types.layout().byte_order().read(callee.bytes(
                start + field.offset,
                field.size,
                Access::Read,
            )?))
        };
        let values = fields.iter().map(|fields| fields.iter().map(&mut read).collect());
        self.values = values.collect::<Result<_, CallError>>()?;
        Ok(())
    }

    fn signature(&self) -> &'a Signature {
        self.signature.expect("the arguments have been read")
    }

    pub fn scalars(&self, position: usize) -> &[u128] {
        &self.values[position]
    }

    /// Each argument that is a pointer, with its position.
    pub fn pointers(&self) -> impl Iterator<Item = (usize, u64)> {
        let all = self.signature().parameters.iter().zip(&self.values).enumerate();
        all.filter(|(_, it)| it.0.ty.is_pointer()).map(|(position, it)| (position, it.1[0] as u64))
    }

    pub fn check(&self, oracle: &Oracle, event: &Event) -> Result<(), Problem> {
        let (types, mut index) = (&oracle.case.module.types, 0);
        let convention = oracle.convention;
        let extended_width = |position: usize| {
            let is_extended =
                convention.extends_stack_arguments || position < convention.arguments.len();
            // An adapter has done whatever its compiler does with the other bits.
            if is_extended && self.record.is_none() { convention.extended_argument_bits } else { 0 }
        };
        for (position, (parameter, values)) in
            self.signature().parameters.iter().zip(&self.values).enumerate()
        {
            for (lane, (&actual, ty)) in
                values.iter().zip(types.scalars_at(parameter.ty, oracle.vscale())).enumerate()
            {
                let expected = (
                    event.arguments[index],
                    event.alternatives.iter().find(|it| it.0 == index).map(|it| it.1),
                );
                let symptoms = [Symptom::WrongArgument, Symptom::ArgumentIsNotExtended];
                oracle
                    .placement
                    .check_scalar(
                        actual,
                        expected,
                        &Parameter { ty, ..*parameter },
                        extended_width(position),
                        symptoms,
                    )
                    .map_err(|problem| {
                        let part = if values.len() > 1 {
                            format!("scalar {lane} of ")
                        } else {
                            String::new()
                        };
                        problem.within(&format!("in {part}argument {}", position + 1))
                    })?;
                index += 1;
            }
        }
        Ok(())
    }

    /// The scalars of a result that the input has chosen.
    pub fn result_of(&self, oracle: &Oracle, value: &Argument) -> Vec<u128> {
        let mut scalars = Vec::new();
        let types = &oracle.case.module.types;
        value.push_scalars(self.signature().result.ty, types, oracle.vscale(), &mut scalars);
        let bits = |scalar: &Argument| match *scalar {
            Argument::Scalar(bits) => bits,
            _ => oracle.placement.bits_of(scalar).into(),
        };
        scalars.iter().map(bits).collect()
    }

    /// Puts a result in the record, or else says what goes in the registers.
    pub fn give(
        &self,
        oracle: &Oracle,
        result: &[u128],
        callee: &mut dyn CalleeView,
    ) -> Result<Option<phizz_emulators::Argument>, CallError> {
        let (types, parameter) = (&oracle.case.module.types, &self.signature().result);
        let Some((start, fields)) = &self.record else {
            let own = |&bits: &u128| (bits & phizz_ir::mask(types.bits(parameter.ty))) as u64;
            return Ok(result.first().map(|bits| oracle.in_register(parameter, own(bits))));
        };
        for (field, &bits) in fields.iter().zip(result) {
            types
                .layout()
                .byte_order()
                .write(bits, callee.bytes(start + field.offset, field.size, Access::Write)?);
        }
        Ok(None)
    }
}
