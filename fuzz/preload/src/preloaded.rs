//! The root of the library that is preloaded into compilers, which `build.rs` compiles.

#![no_std]

mod inside;
mod shared;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    inside::give_up()
}
