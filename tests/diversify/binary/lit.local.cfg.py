"""The command takes no other processor."""

config.needs = {"x86_64"}
