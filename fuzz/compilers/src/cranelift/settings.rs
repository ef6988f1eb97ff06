//! Cranelift's settings, from flags such as `opt_level=speed` and `has_bmi2`.

use cranelift_codegen::isa::{self, CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, SetError};
use phizz_engine::Isa;

pub const TARGETS: [Isa; 2] = [Isa::X86_64, Isa::AArch64];

/// Without these, Cranelift refuses `i128` parameters on x86-64, and long lists of results.
const REQUIRED: [&str; 2] = ["enable_llvm_abi_extensions", "enable_multi_ret_implicit_sret"];

/// The one flag that is not Cranelift's: the convention of functions that the oracle does not call.
const CONVENTION: &str = "call_conv";

/// What a campaign rotates through. The optimiser has most of the rules, and gets most turns.
pub fn rotation(target: Isa) -> &'static [&'static str] {
    match target {
        Isa::X86_64 => &[
            "opt_level=speed",
            "opt_level=none",
            "opt_level=speed x86-64-v2 has_bmi1 has_bmi2 has_lzcnt",
            "opt_level=speed call_conv=tail preserve_frame_pointers",
            "opt_level=none x86-64-v2 has_bmi1 has_bmi2 has_lzcnt call_conv=windows_fastcall",
            "opt_level=speed_and_size is_pic enable_pinned_reg regalloc_checker",
            "opt_level=speed regalloc_algorithm=single_pass",
        ],
        _ => &[
            "opt_level=speed",
            "opt_level=none",
            "opt_level=speed call_conv=apple_aarch64",
            "opt_level=speed call_conv=tail preserve_frame_pointers",
            "opt_level=none call_conv=tail",
            "opt_level=speed_and_size is_pic enable_pinned_reg regalloc_checker",
            "opt_level=speed regalloc_algorithm=single_pass",
        ],
    }
}

/// A back end, set up for one target.
pub struct Settings {
    pub target: Isa,
    pub isa: OwnedTargetIsa,
    pub inner_convention: CallConv,
    /// The `set` and `target` lines of a filetest.
    pub header: String,
}

impl Settings {
    /// `target` is one of [`TARGETS`].
    pub fn new(flags: &[String], target: Isa) -> Result<Settings, String> {
        let (architecture, foreign_convention) = match target {
            Isa::X86_64 => ("x86_64", CallConv::WindowsFastcall),
            _ => ("aarch64", CallConv::AppleAarch64),
        };
        let triple = format!("{architecture}-unknown-linux-gnu");
        let mut own = isa::lookup_by_name(&triple).map_err(|error| error.to_string())?;
        let mut shared = settings::builder();
        let (mut set_lines, mut target_line) = (String::new(), format!("target {architecture}"));
        let mut inner_convention = CallConv::SystemV;
        for flag in REQUIRED.into_iter().chain(flags.iter().map(String::as_str)) {
            if let Some((CONVENTION, name)) = flag.split_once('=') {
                let known = [CallConv::SystemV, CallConv::Fast, CallConv::Tail, foreign_convention];
                inner_convention =
                    (name.parse().ok().filter(|it| known.contains(it))).ok_or_else(|| {
                        format!(
                            "`{flag}`: expected one of {}",
                            known.map(|it| it.to_string()).join(", ")
                        )
                    })?;
                continue;
            }
            match apply(flag, &mut shared) {
                Err(SetError::BadName(_)) => {
                    apply(flag, &mut own).map(|()| target_line += &format!(" {flag}"))
                }
                result => result.map(|()| set_lines += &format!("set {flag}\n")),
            }
            .map_err(|error| match error {
                SetError::BadName(_) => format!("`{flag}` is not one of its settings for {target}"),
                SetError::BadType => format!("`{flag}` needs a value, as in `opt_level=speed`"),
                SetError::BadValue(expected) => format!("`{flag}`: expected {expected}"),
            })?;
        }
        let isa = own.finish(settings::Flags::new(shared)).map_err(|error| error.to_string())?;
        Ok(Settings { target, isa, inner_convention, header: set_lines + &target_line })
    }
}

/// A bare name turns on a boolean, or all the features of a processor.
fn apply(flag: &str, builder: &mut impl Configurable) -> Result<(), SetError> {
    match flag.split_once('=') {
        Some((name, value)) => builder.set(name, value),
        None => builder.enable(flag),
    }
}
