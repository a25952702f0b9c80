package extract

var accessSymptoms = []symptom{
	{name: "access", category: CategoryConfiguration, alarm: 0.75, root: true, phrases: append(statusPhrases("401", "403"),
		"401 unauthorized", "403 forbidden", "(401) unauthorized", "(403) forbidden", "bad credentials", "authentication failed",
		"authentication required", "could not read username", "permission denied (publickey", "host key verification failed",
		"resource not accessible by", "access denied", "accessdenied", "is not authorized to", "requested access to the resource is denied",
		"unable to locate credentials", "could not load credentials", "invalid credentials", "incorrect username or password",
		"username and password required", "invalid api key", "invalid token", "token has expired", "eneedauth", "not logged in",
		"insufficient permissions", "insufficient_scope", "write access to repository not granted", "protected branch",
		"unable to authenticate", "notauthenticated", "invalidaccesskeyid", "signaturedoesnotmatch", "security token included in the",
	)},
}

var configurationSymptoms = []symptom{
	// A command or a file that is not there, or may not be used.
	{name: "missing", category: CategoryConfiguration, alarm: 0.7, phrases: []string{
		"command not found", ": not found", "no such file or directory", "permission denied", "is not recognized as",
		"no rule to make target", "no makefile found", "missing script", "executable file not found", "unable to locate executable",
		"enoent", "eacces", "filenotfounderror", "filenotfoundexception", "cannot find the path specified", "cannot find path",
		"no files were found with the provided path", "lock file is not found", "not a git repository", "dubious ownership",
		"couldn't find remote ref", "not found in upstream", "did not match any file", "repository not found",
		"cannot connect to the docker daemon", "project file does not exist", "not found in root project", "exec format error",
		"file or directory not found", "artifact not found", "no such dsl method", "no tests found", "no test files found",
		"can't cd to", "executable doesn't exist",
	}},
	// A variable, secret or input that was not given.
	{name: "missing", category: CategoryConfiguration, alarm: 0.7, phrases: []string{
		"unbound variable", "parameter not set", "parameter null or not set", "input required and not supplied",
		"no value for required variable", "missing required", "required argument", "arguments are required", "please tell me who you are",
		"environment variable not found", "empty ident name", "login from a non tty",
	}},
	// A server that is not trusted, and a branch that does not merge.
	{name: "setup", category: CategoryConfiguration, alarm: 0.7, phrases: []string{
		"ssl certificate problem", "certificate verify failed", "x509: certificate", "pkix path building failed", "merge conflict in",
	}},
	// A flag that the program does not have.
	{name: "flag", category: CategoryConfiguration, alarm: 0.7, phrases: []string{
		"unknown option", "unknown options", "unknown flag", "unknown shorthand flag", "unknown argument", "unknown command", "unknown switch",
		"unrecognized option", "unrecognized arguments", "unrecognized command", "unexpected argument", "invalid option",
		"illegal option", "illegal switch", "no such option", "no such command", "flag provided but not defined", "invalid choice",
		"unknown lifecycle phase", "invalid reference format", "invalid workflow file", "invalid configuration",
	}},
}
