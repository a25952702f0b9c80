package extract

var jobTimeoutSymptoms = []symptom{
	{name: "timeout", category: CategoryTimeout, alarm: 1, whole: true, final: true, phrases: []string{
		"ran longer than the maximum time", "has exceeded the maximum execution time", "exceeded the maximum time limit",
		"execution took longer than", "build timed out", "timeout has been exceeded", "because the timeout was exceeded",
		"cancelling nested steps due to timeout",
	}},
	{name: "timeout", category: CategoryTimeout, alarm: 1, whole: true, final: true, phrases: []string{
		"no output has been received in the last", "too long with no output",
	}},
}

var crashSymptoms = []symptom{
	{name: "crash", category: CategoryCrash, alarm: 0.95, phrases: []string{
		"segmentation fault", "core dumped", "sigsegv", "sigabrt", "sigbus", "sigill", "bus error", "illegal instruction",
		"stack overflow", "access violation", "addresssanitizer:", "threadsanitizer:", "test host process crashed",
		"fatal error. internal clr error", "a fatal error has been detected", "process terminated.", "fatal python error",
		"out of memory", "outofmemoryerror", "oomkilled", "terminate called", "internal compiler error", "assert failure",
		"cannot allocate memory", "java heap space", "allowed memory size of", "signal: killed", "killed signal terminated",
		"daemon disappeared unexpectedly", "stackoverflowerror",
	}},
}

// vagueSymptoms are words that ordinary sentences have too.
var vagueSymptoms = []symptom{
	{name: "timeout", category: CategoryTimeout, alarm: 0.6, phrases: []string{
		"timed out", "deadline exceeded", "timeout of", "timeout exceeded", "exceeded timeout", "timeoutexception", "timeouterror",
		"timeout (>", "failed: timeout", "0ms exceeded", "timeout waiting", "timeout after", "timeout reached",
	}},
	{name: "crash", category: CategoryCrash, alarm: 0.6, phrases: []string{
		"crashed", "killed", "sigkill", "exit code 137", "exit code 139", "exit code 134", "exit code: 137", "exit code: 139",
		"invalid read of size", "invalid write of size", "uninitialised value", "are definitely lost in",
	}},
}
