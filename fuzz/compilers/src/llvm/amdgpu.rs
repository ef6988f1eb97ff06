//! The text that LLVM's AMDGPU back end needs for a wave.
//!
//! Each function is inlined into an `amdgpu_cs` shader that has its name and the entry state of
//! [`phizz_emulators::wave::Launch`]. Buffers lie in the global address space, globals in the
//! constant one and allocas in the private one. A function's pointers are all global, or all flat
//! if it has an alloca. This edits the printer's text, once that holds no name of the user's.

use phizz_harness::oracle::wave;
use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::text::{self, Release};
use phizz_ir::{Builtin, DataLayout, Function, Linkage, Module, Op, Program, Type};

/// Starts the temporary name of a global, which its index ends.
const GLOBAL: &str = "phizz.global.";
const BODY: &str = "phizz.body.";

const FLAT_POINTER: &str = "ptr";
const GLOBAL_POINTER: &str = "ptr addrspace(1)";

/// The text for a module, or the construct that a wave cannot have.
pub fn shaders(mut module: Module, release: Release) -> Result<String, String> {
    if module.globals.values().any(|global| !global.read_only) {
        return Err("a writable global, which lanes would share".into());
    }
    // The shader has the attributes of a function, and only the promises inside it are kept.
    module.desugar();
    module.preamble = Default::default();
    module.globals.values_mut().for_each(|global| global.annotations = Default::default());
    let (mut shaders, mut pointers, is_typed) =
        (String::new(), Vec::new(), release.has_typed_pointers());
    for id in module.functions.keys() {
        let is_promise = |it: &Annotation| {
            it.promise().is_some() && !matches!(it.slot, Slot::Function | Slot::Tail)
        };
        module.functions[id].retain_annotations(is_promise);
        let pointer = pointer_type(&module, &module.functions[id]);
        let function = &mut module.functions[id];
        if function.all_instructions().any(|value| is_call(function[value].op)) {
            return Err("a call in a wave".into());
        }
        wave::refusal(function).map_or(Ok(()), Err)?;
        let body = format!("{BODY}{}", id.as_u32());
        shaders += &shader(function, &body, pointer, is_typed);
        pointers.push(pointer);
        (function.name, function.linkage, function.noinline) = (body, Linkage::Internal, false);
        function.value_names.clear();
        function.block_names.clear();
    }
    let rename = |(id, global): (phizz_ir::Global, &mut phizz_ir::GlobalData)| {
        text::symbol(&std::mem::replace(&mut global.name, format!("{GLOBAL}{}", id.as_u32())))
    };
    let symbols = module.globals.iter_mut().map(rename).collect();
    let mut editor =
        Editor { symbols, pointers: pointers.into_iter(), pointer: FLAT_POINTER, is_typed };
    let text = text::for_release(&Program { module, ..Program::default() }, release);
    let lines: String = text.lines().map(|line| editor.edit(line) + "\n").collect();
    Ok(lines + &shaders)
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Builtin(Builtin::Strlen | Builtin::Memcmp | Builtin::Bcmp))
}

/// LLVM infers no address space in a shader. Named types and `load.relative` hold flat pointers.
fn pointer_type(module: &Module, function: &Function) -> &'static str {
    let text = text::function(module, function);
    let needs_flat =
        [" = alloca ", " = type ", "@llvm.load.relative"].iter().any(|sign| text.contains(sign));
    if needs_flat { FLAT_POINTER } else { GLOBAL_POINTER }
}

struct Editor {
    /// The real symbol of each global.
    symbols: Vec<String>,
    /// The type of pointers in each function that is still to come, and in the present one.
    pointers: std::vec::IntoIter<&'static str>,
    pointer: &'static str,
    is_typed: bool,
}

impl Editor {
    fn edit(&mut self, line: &str) -> String {
        if let Some(head) = line.strip_suffix(" {").filter(|_| line.starts_with("define ")) {
            self.pointer = self.pointers.next().expect("each function is printed once");
            return format!("{} alwaysinline {{", retype(head, self.pointer));
        }
        if let Some((symbol, rest)) = line.strip_prefix('@').and_then(|line| self.global(line)) {
            let rest = self.cast_globals(rest).replacen("constant", "addrspace(4) constant", 1);
            return format!("{symbol}{rest}");
        }
        if let Some((name, rest)) = line.split_once(" = alloca ") {
            let private = name.replacen('%', "%private.", 1);
            let pointee = rest.rsplit_once(", align").map_or(rest, |parts| parts.0);
            let [from, to] =
                [" addrspace(5)", ""].map(|space| pointer_to(pointee, space, self.is_typed));
            let cast = format!("addrspacecast {from} {} to {to}", private.trim_start());
            format!("{private} = alloca {rest}, addrspace(5)\n{name} = {cast}")
        } else if line.contains("@llvm.lifetime.") && self.is_typed {
            String::new()
        } else if line.contains("@llvm.lifetime.") {
            line.replace(".p0(", ".p5(")
                .replace("ptr", "ptr addrspace(5)")
                .replace('%', "%private.")
        } else if line.starts_with("declare ") && line.contains(".p0") {
            format!("{line}\n{}", retype(line, GLOBAL_POINTER))
        } else if line.starts_with(' ') {
            self.cast_globals(&retype(line, self.pointer))
        } else {
            line.into()
        }
    }

    /// The real symbol of the global whose temporary name starts `text`, and what follows that name.
    fn global<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let numbered = text.strip_prefix(GLOBAL)?;
        let rest = numbered.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let index: usize = numbered[..numbered.len() - rest.len()].parse().ok()?;
        Some((self.symbols.get(index)?, rest))
    }

    fn cast_globals(&self, line: &str) -> String {
        let (mut edited, mut is_quoted) = (String::with_capacity(line.len()), false);
        for (index, piece) in line.split('@').enumerate() {
            match self.global(piece).filter(|_| index > 0 && !is_quoted) {
                // The printer has cast it to a pointer to bytes.
                Some((symbol, rest)) if self.is_typed => {
                    let start = edited.rfind("bitcast (").expect("a typed global is always cast");
                    let source = edited.split_off(start + "bitcast (".len());
                    let pointee = source
                        .strip_suffix(" addrspace(1)* ")
                        .or(source.strip_suffix("* "))
                        .unwrap_or(&source);
                    edited.truncate(start);
                    edited += &format!("addrspacecast ({pointee} addrspace(4)* {symbol}{rest}");
                }
                Some((symbol, rest)) => {
                    let pointer = self.pointer;
                    edited +=
                        &format!("addrspacecast (ptr addrspace(4) {symbol} to {pointer}){rest}");
                }
                None => edited.extend([if index > 0 { "@" } else { "" }, piece]),
            }
            is_quoted ^= piece.matches('"').count() % 2 == 1;
        }
        edited
    }
}

/// Gives every pointer in a line of code this type, in the names of intrinsics too.
fn retype(line: &str, pointer: &str) -> String {
    if pointer == FLAT_POINTER {
        return line.into();
    }
    let is_mark = |letter: char| !letter.is_alphanumeric();
    let word = |piece: &str| match piece.trim_end_matches(is_mark) {
        "ptr" => piece.replace("ptr", pointer),
        word if word.starts_with("p0") => piece.replacen('0', "1", 1),
        _ => piece.into(),
    };
    line.split_inclusive(is_mark).map(word).collect::<String>().replace('*', " addrspace(1)*")
}

fn pointer_to(pointee: &str, space: &str, is_typed: bool) -> String {
    if is_typed { format!("{pointee}{space}*") } else { format!("ptr{space}") }
}

/// The entry point that stands for a function, whose own code will be called `body`.
fn shader(function: &Function, body: &str, pointer: &str, is_typed: bool) -> String {
    let global = |pointee: &str| pointer_to(pointee, " addrspace(1)", is_typed);
    let pointer = &retype(&pointer_to("i8", "", is_typed), pointer);
    let spell =
        |ty| if ty == Type::Ptr { pointer.clone() } else { text::ty(&Module::default(), ty) };
    let (words, bytes) = (global("i64"), global("i8"));
    let mut uniform = format!("{words} inreg %results, i64 inreg %private");
    let mut divergent = String::from("i32 %lane, i32 %unused");
    let (mut lines, mut arguments) = (Vec::new(), Vec::new());
    for (index, parameter) in function.signature.parameters.iter().enumerate() {
        let (ty, bits) =
            (spell(parameter.ty), format!("i{}", DataLayout::default().bits(parameter.ty)));
        let carrier = if parameter.ty == Type::Ptr { &bytes } else { "i64" };
        match parameter.attributes.inreg {
            true => uniform += &format!(", {carrier} inreg %pair{index}"),
            false => divergent += &format!(", {carrier} %pair{index}"),
        }
        if parameter.ty == Type::Ptr {
            let cast = if pointer == carrier { "bitcast" } else { "addrspacecast" };
            lines.push(format!("%value{index} = {cast} {carrier} %pair{index} to {pointer}"));
        } else {
            let cut = if bits == "i64" { "bitcast" } else { "trunc" };
            lines.push(format!("%bits{index} = {cut} i64 %pair{index} to {bits}"));
            lines.push(format!("%value{index} = bitcast {bits} %bits{index} to {ty}"));
        }
        arguments.push(format!("{ty} %value{index}"));
    }
    let result = function.signature.result.ty;
    let call = format!("call {} @{body}({})", spell(result), arguments.join(", "));
    if result == Type::Void {
        lines.push(call);
    } else {
        lines.push(format!("%result = {call}"));
        let (result, slot) = (spell(result), global(&spell(result)));
        lines.push(format!("%word = getelementptr i64, {words} %results, i32 %lane"));
        lines.push(format!("%slot = bitcast {words} %word to {slot}"));
        lines.push(format!("store {result} %result, {slot} %slot, align 8"));
    }
    let (name, lines) = (text::symbol(&function.name), lines.join("\n  "));
    format!(
        "\ndefine amdgpu_cs void {name}({uniform}, {divergent}) {{\n  {lines}\n  ret void\n}}\n"
    )
}
