"""Checkpoints of E2E-Spot, OSL-ActionSpotting, opensportslib and T-DEED, turned into ours."""
