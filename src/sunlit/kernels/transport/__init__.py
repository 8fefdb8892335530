"""The parts of light transport that `integrator` puts together."""
