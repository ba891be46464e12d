"""Decides who may work, and for how long: leases, parked jobs and time slices."""
