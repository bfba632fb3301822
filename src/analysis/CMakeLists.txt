# Spectra, identities and the frequency principle.
