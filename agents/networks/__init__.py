"""The presets' network: a game's encoder under plain layers. Only `policies` needs torch."""
