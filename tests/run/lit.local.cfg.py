# The scan of the system's files is made once, and kept with the build.
config.environment["XDG_CACHE_HOME"] = f"{config.test_exec_root}/run-cache"
config.environment["PATH"] += f":{config.test_source_root}/run/Inputs"
config.environment["CPATH"] += f":{config.test_source_root}/run/Inputs"

# The command takes no other processor.
config.needs = {"x86_64"}
