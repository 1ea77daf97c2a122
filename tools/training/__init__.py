"""Everything that is fitted: the UBM, the voice network, the same-person test and the activity network."""
