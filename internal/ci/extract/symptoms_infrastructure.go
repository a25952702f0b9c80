package extract

var machineSymptoms = []symptom{
	{name: "agent", category: CategoryInfrastructure, alarm: 1, whole: true, final: true, root: true, phrases: []string{
		"stopped hearing from agent", "lost communication with the server", "the runner has received a shutdown signal",
		"the agent has received a shutdown signal", "agent went offline", "received request to deprovision",
		"channelclosedexception", "agentofflineexception", "agent was removed", "removednodelistener", "remote call on",
		"unexpected termination of the channel", "seems to be removed or offline", "wrapper script does not seem to be touching",
	}},
	// Linux gives the code of a full disk for this too.
	{name: "limit", category: CategoryConfiguration, alarm: 1, root: true, phrases: []string{"limit for number of file watchers"}},
	{name: "disk", category: CategoryInfrastructure, alarm: 1, whole: true, root: true, phrases: []string{
		"no space left on device", "not enough space on the disk", "disk quota exceeded", "enospc",
	}},
}

// startSymptoms say that a job could not start. The rest of the line may blame something else, such as a missing image.
var startSymptoms = []symptom{
	{name: "agent", category: CategoryInfrastructure, alarm: 1, root: true, phrases: []string{
		"error occurred while provisioning", "no agent found in pool", "job failed (system failure)", "the agent did not connect",
		"was not acquired by runner", "exceeded the maximum log length",
	}},
	{name: "agent", category: CategoryInfrastructure, alarm: 0.75, phrases: []string{"e: could not get lock"}},
}

const (
	networkName = "network"
	// refusedName is kept apart because a service of the job's own that is not listening is no outage.
	refusedName = "refused"
)

var networkSymptoms = []symptom{
	{name: networkName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: append(statusPhrases("429"),
		"too many requests", "toomanyrequests", "rate limit exceeded", "secondary rate limit", "pull rate limit",
	)},
	{name: networkName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: append(
		statusPhrases("500", "502", "503", "504", "522", "524"),
		"bad gateway", "service unavailable", "service temporarily unavailable", "gateway timeout", "gateway time-out",
		"500 internal server error", "server is down", "services aren't available right now",
		"hash sum mismatch", "mirror sync in progress",
	)},
	{name: networkName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: []string{
		"could not resolve host", "couldn't resolve host", "unable to resolve host", "temporary failure in name resolution",
		"temporary failure resolving", "no such host", "name or service not known", "eai_again", "enotfound", "unknownhostexception",
	}},
	{name: networkName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: []string{
		"connection reset", "econnreset", "connectionreseterror", "remote end hung up", "forcibly closed by the remote host",
		"socket hang up", "empty reply from server", "unexpected disconnect", "remote end closed connection", "stream error: stream id",
		"ssl connection could not be established", "network is unreachable", "no route to host", "could not create connection",
		"trouble with your network connection", `/v2/": eof`,
	}},
	{name: networkName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: []string{
		"connection timed out", "connect timed out", "handshake timeout", "i/o timeout", "read timed out", "request timed out",
		"etimedout", "esockettimedout", "err_socket_timeout", "client.timeout exceeded", "operation timed out after",
	}},
	{name: refusedName, category: CategoryInfrastructure, alarm: 0.75, root: true, phrases: []string{
		"connection refused", "econnrefused", "couldn't connect to server", "could not connect to server",
	}},
}
