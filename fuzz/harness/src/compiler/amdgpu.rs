//! The text that LLVM's AMDGPU back end needs for a wave.
//!
//! Each function is inlined into an `amdgpu_cs` shader that has its name and the entry state of
//! [`phizz_emulators::wave::Launch`]. Buffers lie in the global address space, globals in the
//! constant one and allocas in the private one. Each is cast to a flat pointer where it comes from,
//! so LLVM infers the rest. This edits the printer's text, once that holds no name of the user's.

use phizz_ir::{Builtin, Function, Linkage, Module, Op, Type, text};

use crate::oracle::wave;

/// Starts the temporary name of a global, which its index ends.
const GLOBAL: &str = "phizz.global.";
const BODY: &str = "phizz.body.";

/// The text for a module, or the construct that a wave cannot have.
pub fn shaders(mut module: Module) -> Result<String, String> {
    if module.globals.values().any(|global| !global.read_only) {
        return Err("a writable global, which lanes would share".into());
    }
    let mut shaders = String::new();
    for (id, function) in &mut module.functions {
        if function.all_instructions().any(|value| is_call(function[value].op)) {
            return Err("a call in a wave".into());
        }
        wave::refusal(function).map_or(Ok(()), Err)?;
        let body = format!("{BODY}{}", id.as_u32());
        shaders += &shader(function, &body);
        (function.name, function.linkage, function.noinline) = (body, Linkage::Internal, false);
        function.value_names.clear();
        function.block_names.clear();
    }
    let rename = |(id, global): (phizz_ir::Global, &mut phizz_ir::GlobalData)| {
        text::symbol(&std::mem::replace(&mut global.name, format!("{GLOBAL}{}", id.as_u32())))
    };
    let symbols: Vec<String> = module.globals.iter_mut().map(rename).collect();
    let lines: String =
        module.to_string().lines().map(|line| edit(line, &symbols) + "\n").collect();
    Ok(lines + &shaders)
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::Builtin(Builtin::Strlen | Builtin::Memcmp | Builtin::Bcmp))
}

fn edit(line: &str, symbols: &[String]) -> String {
    if let Some(head) = line.strip_suffix(" {").filter(|_| line.starts_with("define ")) {
        format!("{head} alwaysinline {{")
    } else if let Some((symbol, rest)) = line.strip_prefix('@').and_then(|it| global(it, symbols)) {
        format!(
            "{symbol}{}",
            cast_globals(rest, symbols).replacen("constant", "addrspace(4) constant", 1)
        )
    } else if let Some((name, rest)) =
        line.split_once(" = alloca ").filter(|_| line.starts_with("  %"))
    {
        let private = name.replacen('%', "%private.", 1);
        let cast = format!("addrspacecast ptr addrspace(5) {} to ptr", private.trim_start());
        format!("{private} = alloca {rest}, addrspace(5)\n{name} = {cast}")
    } else if line.contains(" void @llvm.lifetime.") && !line.contains('"') {
        line.replace(".p0(ptr", ".p5(ptr addrspace(5)").replace('%', "%private.")
    } else {
        cast_globals(line, symbols)
    }
}

/// The real symbol of the global whose temporary name starts `text`, and what follows that name.
fn global<'a>(text: &'a str, symbols: &'a [String]) -> Option<(&'a str, &'a str)> {
    let numbered = text.strip_prefix(GLOBAL)?;
    let rest = numbered.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let index: usize = numbered[..numbered.len() - rest.len()].parse().ok()?;
    Some((&symbols[index], rest))
}

fn cast_globals(line: &str, symbols: &[String]) -> String {
    let (mut edited, mut is_quoted) = (String::with_capacity(line.len()), false);
    for (index, piece) in line.split('@').enumerate() {
        match global(piece, symbols).filter(|_| index > 0 && !is_quoted) {
            Some((symbol, rest)) => {
                edited.extend(["addrspacecast (ptr addrspace(4) ", symbol, " to ptr)", rest]);
            }
            None => edited.extend([if index > 0 { "@" } else { "" }, piece]),
        }
        is_quoted ^= piece.matches('"').count() % 2 == 1;
    }
    edited
}

fn spell(ty: Type) -> String {
    text::ty(&Module::default(), ty)
}

/// The entry point that stands for a function, whose own code will be called `body`.
fn shader(function: &Function, body: &str) -> String {
    let mut uniform = String::from("ptr addrspace(1) inreg %results, i64 inreg %private");
    let mut divergent = String::from("i32 %lane, i32 %unused");
    let (mut lines, mut arguments) = (Vec::new(), Vec::new());
    for (index, parameter) in function.signature.parameters.iter().enumerate() {
        let (ty, bits) = (spell(parameter.ty), format!("i{}", parameter.ty.bits()));
        let carrier = if parameter.ty == Type::Ptr { "ptr addrspace(1)" } else { "i64" };
        match parameter.attributes.inreg {
            true => uniform += &format!(", {carrier} inreg %pair{index}"),
            false => divergent += &format!(", {carrier} %pair{index}"),
        }
        if parameter.ty == Type::Ptr {
            lines.push(format!("%value{index} = addrspacecast {carrier} %pair{index} to ptr"));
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
        lines.push("%slot = getelementptr i64, ptr addrspace(1) %results, i32 %lane".into());
        lines.push(format!("store {} %result, ptr addrspace(1) %slot, align 8", spell(result)));
    }
    let (name, lines) = (text::symbol(&function.name), lines.join("\n  "));
    format!(
        "\ndefine amdgpu_cs void {name}({uniform}, {divergent}) {{\n  {lines}\n  ret void\n}}\n"
    )
}
