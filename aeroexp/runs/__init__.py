"""From overrides to stored runs: compose, check, fingerprint, execute."""
