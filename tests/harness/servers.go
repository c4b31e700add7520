package harness

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Answers reports whether a GET succeeds.
func Answers(url string) bool {
	response, err := http.Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// StartFTP runs pyftpdlib on a new folder, for the user floe with the password floesecret.
func StartFTP(t testing.TB, flags ...string) (address, folder string) {
	python := filepath.Join(Conda(t, "ftp", "python=3.11", "pyftpdlib=2.2.0", "pyopenssl"), "bin", "python")
	port, folder := strconv.Itoa(FreePorts(t, 1)[0]), t.TempDir()
	Background(t, exec.Command(python, append([]string{"-m", "pyftpdlib", "-i", "127.0.0.1", "-p", port, "-d", folder, "-w", "-u", "floe", "-P", "floesecret"}, flags...)...))
	Eventually(t, "the FTP server", func() bool {
		socket, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && socket.Close() == nil
	})
	return "127.0.0.1:" + port, folder
}

// AsNobody has a program run as the user nobody if the test runs as root, and gives it the folders.
func AsNobody(t testing.TB, command *exec.Cmd, folders ...string) {
	const nobody = 65534
	if os.Getuid() == 0 {
		for _, folder := range folders {
			Run(t, exec.Command("chown", "-R", "nobody", folder))
		}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

// SharedFolder is a temporary folder that other users can enter.
func SharedFolder(t testing.TB) string {
	Check(t, os.MkdirAll(Home(), 0o755))
	folder, err := os.MkdirTemp(Home(), "run-")
	Check(t, err)
	Check(t, os.Chmod(folder, 0o755))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

// StartOpenSearch returns its URL.
func StartOpenSearch(t testing.TB) string {
	installed := Conda(t, "opensearch", "opensearch=3.5.0", "openjdk=21.0.10")
	home, folder, ports := filepath.Join(installed, "libexec", "opensearch"), SharedFolder(t), FreePorts(t, 2)
	Check(t, os.MkdirAll(filepath.Join(home, "plugins"), 0o755))
	Check(t, os.CopyFS(filepath.Join(folder, "config"), os.DirFS(filepath.Join(home, "config"))))
	command := exec.Command(filepath.Join(home, "bin", "opensearch"), "-Enetwork.host=127.0.0.1", "-Ediscovery.type=single-node",
		"-Ecluster.routing.allocation.disk.threshold_enabled=false", "-Ehttp.max_content_length=100kb", "-Epath.data="+folder+"/data",
		"-Epath.logs="+folder+"/logs", fmt.Sprint("-Ehttp.port=", ports[0]), fmt.Sprint("-Etransport.port=", ports[1]))
	command.Dir, command.Env = folder, append(os.Environ(), "OPENSEARCH_JAVA_HOME="+installed+"/lib/jvm",
		"OPENSEARCH_JAVA_OPTS=-Xms512m -Xmx512m -XX:TieredStopAtLevel=1", "OPENSEARCH_PATH_CONF="+folder+"/config")
	AsNobody(t, command, folder, filepath.Join(home, "logs"))
	Background(t, command)
	url := fmt.Sprint("http://127.0.0.1:", ports[0])
	Eventually(t, "OpenSearch", func() bool { return Answers(url + "/_cluster/health?wait_for_status=yellow") })
	return url
}

// StartClickHouse runs Debian's clickhouse-server.
func StartClickHouse(t testing.TB) Node {
	Debian(t, "clickhouse-client") // for the libraries that they share
	program := filepath.Join(Unpack(t, "clickhouse-server", "clickhouse-server"), "usr", "sbin", "clickhouse-server")
	folder, ports := t.TempDir(), FreePorts(t, 2)
	WriteFile(t, filepath.Join(folder, "config.xml"), fmt.Appendf(nil, `<yandex>
		<listen_host>127.0.0.1</listen_host><tcp_port>%d</tcp_port><http_port>%d</http_port><path>%s/</path><timezone>UTC</timezone>
		<logger><level>warning</level><console>1</console></logger><mark_cache_size>1000000</mark_cache_size>
		<profiles><default/></profiles><quotas><default/></quotas>
		<users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
		</yandex>`, ports[0], ports[1], folder))
	Background(t, exec.Command(program, "--config-file="+filepath.Join(folder, "config.xml")))
	node := Node{TCP: fmt.Sprint("127.0.0.1:", ports[0]), HTTP: fmt.Sprint("127.0.0.1:", ports[1])}
	Eventually(t, "ClickHouse", func() bool { return Answers("http://" + node.HTTP + "/ping") })
	return node
}
