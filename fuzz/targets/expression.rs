#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| toolbooth_fuzz::expression(bytes));
