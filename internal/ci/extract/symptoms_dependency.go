package extract

var dependencySymptoms = []symptom{
	// A version that cannot be had.
	{name: "packages", category: CategoryDependency, alarm: 0.8, phrases: []string{
		"could not resolve dependencies", "could not be resolved", "could not resolve all", "could not find artifact",
		"could not transfer artifact", "unresolved dependency", "no matching distribution", "no matching version",
		"could not find a version", "unable to resolve dependency", "eresolve", "unable to locate package",
		"unmet dependencies", "has no installation candidate", "could not find gem", "could not find compatible versions",
		"failed to select a version", "missing go.sum entry", "unknown revision", "no match for argument", "nothing provides",
		"packagesnotfounderror", "version solving failed", "resolutionimpossible", "is not in this registry",
		"failed build dependencies", "no matching package", "conflicting requests", "conflicting dependencies",
		"no solution found", "unable to find package", "unable to select packages", "no available formula", "non-resolvable parent pom",
		"no required module provides", "couldn't find any versions", "couldn't find package", "no versions available",
		"unable to find a specification for", "manifest unknown", "no matching manifest", "failed to resolve source metadata",
		"unable to resolve action", "could not solve for environment", "checksum mismatch", "hashes from the requirements",
		"integrity checksum failed", "does not have a release file", "required but not available",
	}},
	// A lock file that disagrees with its manifest.
	{name: "packages", category: CategoryDependency, alarm: 0.8, phrases: []string{
		"package-lock.json or npm-shrinkwrap.json are in sync", "lockfile needs to be updated", "lockfile would have been modified",
		"lockfile is frozen", `with "frozen-lockfile"`, "lockfile can't be updated", "lock file is not up to date",
		"needs to be updated but --locked", "needs to be updated, but `--locked`", "changed significantly since poetry.lock",
		"updates to go.mod needed", "inconsistent vendoring", "bundle only supports platforms",
	}},
	// A package or toolchain that is absent, or too old for another.
	{name: "packages", category: CategoryDependency, alarm: 0.75, phrases: []string{
		"no module named", "modulenotfounderror", "cannot find package", "cannot load such file", "there is no package called",
		"in @inc", "error while loading shared libraries", "library not loaded", "pkg-config search path", "required by crate",
		"could not find a package configuration", "is incompatible with this module", "not compatible with your version",
		"requires a different python", "requires ruby version", "requires rustc", "requires go >=",
		"node.js version >=", "does not satisfy that requirement", "unsupported engine", "not found (required by",
	}},
}
