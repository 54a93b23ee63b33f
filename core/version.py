"""The release's number, which users cite."""

VERSION = "0.4.0"
