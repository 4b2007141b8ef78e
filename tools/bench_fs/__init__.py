"""The parts of tools/bench-fs."""
