package testcluster

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os/exec"
	"time"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const (
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
	tokenFile       = "tokens.csv"
)

// writeCredentials lends the API server the kubelet's certificate for 127.0.0.1, whose key also signs tokens.
func (c *Cluster) writeCredentials() {
	key, err := x509.MarshalPKCS8PrivateKey(c.kubelet.TLS.Certificates[0].PrivateKey)
	c.must(err)
	c.write(keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	c.write(certificateFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.kubelet.Certificate().Raw})))
	c.write(tokenFile, c.adminToken+",admin,admin,system:masters\n")
	c.client = c.kubelet.Client()
	c.client.Timeout = time.Minute
}

func (c *Cluster) startEtcd() (url string) {
	c.launch("etcd", func() []string {
		url = "http://127.0.0.1:" + testenv.FreePort(c.t)
		peer := "http://127.0.0.1:" + testenv.FreePort(c.t)
		return []string{
			"--data-dir=" + c.t.TempDir(), "--unsafe-no-fsync", "--listen-client-urls=" + url, "--advertise-client-urls=" + url,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
			"--heartbeat-interval=20", "--election-timeout=200",
		}
	}, func() bool {
		response, err := c.client.Get(url + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return url
}

func (c *Cluster) startAPIServer(etcd string) {
	c.launch("kube-apiserver", func() []string {
		port := testenv.FreePort(c.t)
		c.url = "https://127.0.0.1:" + port
		return []string{
			"--etcd-servers=" + etcd, "--bind-address=127.0.0.1", "--secure-port=" + port,
			// The reconciler would refuse to advertise a loopback address.
			"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
			"--cert-dir=" + c.dir, "--tls-cert-file=" + c.path(certificateFile), "--tls-private-key-file=" + c.path(keyFile),
			"--token-auth-file=" + c.path(tokenFile), "--authorization-mode=RBAC", "--service-account-issuer=" + c.url,
			"--service-account-key-file=" + c.path(keyFile), "--service-account-signing-key-file=" + c.path(keyFile),
			"--service-cluster-ip-range=198.51.100.0/24", "--kubelet-preferred-address-types=InternalIP",
			// No controller gives a namespace its default service account.
			"--disable-admission-plugins=ServiceAccount", "--enable-priority-and-fairness=false",
		}
	}, func() bool { return c.answers("/readyz") && c.answers("/api/v1/namespaces/default") })
}

// launch gives a server that exits early new arguments, since another process may have taken its port.
func (c *Cluster) launch(program string, args func() []string, ready func() bool) {
	c.t.Helper()
	var err error
	for range 3 {
		process := exec.Command(testenv.Program(c.t, program), args()...)
		// Nothing is inherited, since ETCD_ and proxy variables would change where it listens or connects.
		process.Env, process.Dir = []string{"GOGC=200"}, c.dir
		if err = testenv.Serve(c.t, process, ready); err == nil {
			return
		}
	}
	c.t.Fatal(err)
}
