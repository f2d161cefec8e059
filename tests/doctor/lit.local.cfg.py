"""These tests run the host's `hauberk`. `make test-arm64-host` runs the one for arm64."""

config.needs = {"x86_64"}
