//! Runs GEMMs under the rocjitsu emulator and reads its evidence.
