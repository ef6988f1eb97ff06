//! Runs machine code without the hardware.
