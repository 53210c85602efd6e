#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| knowable::fuzzing::run_directories(bytes));
