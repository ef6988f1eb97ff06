//! Inline assembly that does nothing, as people write it: to hide a value from the optimiser, to order
//! accesses, or to take registers away.

use phizz_ir::{Node, Type, text};

use super::body::Generator;

impl Generator<'_> {
    pub fn idle_assembly(&mut self) {
        let word = self.choices.pick(&[Type::I32, self.pointer_integer()]);
        let (outputs, inputs) =
            (self.choices.pick(&[0, 1, 1, 1, 2]), self.choices.pick(&[0, 0, 1, 3]));
        let mut constraints = vec![String::from("=r"); outputs];
        constraints.extend((0..outputs).map(|output| output.to_string()));
        constraints.extend(vec![String::from("r"); inputs]);
        let registers = Vec::from_iter(self.settings.target.llvm.clobberable.split_whitespace());
        let chance = self.choices.pick(&[0, 10, 50, 100]);
        let clobbers = registers.into_iter().filter(|_| self.choices.percent(chance));
        constraints.extend(clobbers.map(|name| format!("~{{{name}}}")));
        constraints.extend(
            ["~{memory}", "~{cc}"]
                .into_iter()
                .filter(|_| self.choices.percent(50))
                .map(String::from),
        );

        let operands = (0..outputs + inputs).map(|_| self.operand(word)).collect();
        let (ty, spelt) = (self.result_of(word, outputs), text::ty(&self.module, word));
        let kind = if outputs == 0 || self.choices.percent(50) { "sideeffect " } else { "" };
        let call = format!(
            r#"call {} asm {kind}"{}", "{}"({})"#,
            text::ty(&self.module, ty),
            self.choices.pick(&["", "nop"]),
            constraints.join(","),
            vec![format!("{spelt} %x"); outputs + inputs].join(", "),
        );
        let model = text::parse(&format!("define void @f({spelt} %x) {{ {call} ret void }}"))
            .expect("it is in the subset");
        let node = model
            .module
            .functions
            .values()
            .flat_map(|it| it.nodes())
            .next()
            .expect("it has a call");
        let result = self.push(Node { ty, operands, ..node.clone() });
        self.adopt(result);
    }

    fn result_of(&mut self, word: Type, outputs: usize) -> Type {
        match outputs {
            0 => Type::Void,
            1 => word,
            _ => self.module.types.structure(&vec![word; outputs]),
        }
    }
}
