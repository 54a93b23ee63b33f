"""Each game's overlay and controls, which its view names."""
