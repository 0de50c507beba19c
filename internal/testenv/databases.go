package testenv

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// DatabasePassword is that of the user in the URLs of [Postgres] and [MariaDB].
const DatabasePassword = "made-up-password"

// Postgres starts a server on loopback for the rest of a test, and returns the URL of an empty
// database. It needs initdb, postgres and pg_isready on the PATH. Settings are as NAME=VALUE.
func Postgres(t testing.TB, settings ...string) string {
	t.Helper()
	s := newDatabaseServer(t)
	command := func(name string, args ...string) *exec.Cmd {
		if os.Geteuid() == 0 { // it refuses to run as root
			return s.command("unshare", append([]string{"--user", s.find(name)}, args...)...)
		}
		return s.command(name, args...)
	}
	s.run(command("initdb", "--pgdata=data", "--username=weft", "--auth=scram-sha-256", "--pwfile="+s.file("password", DatabasePassword),
		"--encoding=UTF8", "--no-locale", "--no-sync"))
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	s.start(command("postgres", args...), syscall.SIGQUIT, func() bool {
		return exec.CommandContext(t.Context(), s.find("pg_isready"), "-h", "127.0.0.1", "-p", s.port).Run() == nil
	})
	return "postgres://weft:" + DatabasePassword + "@127.0.0.1:" + s.port + "/postgres?sslmode=disable"
}

// MariaDB is [Postgres] for that server, which needs mariadb-install-db and mariadbd.
func MariaDB(t testing.TB) string {
	t.Helper()
	s := newDatabaseServer(t)
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	s.run(s.command("mariadb-install-db", append(options, "--skip-test-db", "--skip-name-resolve")...))
	setup := s.file("setup.sql", "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"+
		"CREATE USER weft@'127.0.0.1' IDENTIFIED BY '"+DatabasePassword+"';\nGRANT ALL ON *.* TO weft@'127.0.0.1';\n")
	options = append(options, "--bind-address=127.0.0.1", "--port="+s.port, "--socket=socket", "--skip-name-resolve", "--init-file="+setup)
	s.start(s.command("mariadbd", options...), os.Kill, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+s.port)
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, err = io.ReadFull(conn, make([]byte, 1)) // it greets once it is ready
		return err == nil
	})
	return "mysql://weft:" + DatabasePassword + "@127.0.0.1:" + s.port + "/shop"
}

type databaseServer struct {
	t         testing.TB
	dir, port string
}

func newDatabaseServer(t testing.TB) *databaseServer {
	return &databaseServer{t, t.TempDir(), freePorts(t, "port")["port"]}
}

// find looks where Debian puts servers too.
func (s *databaseServer) find(program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		path, _ = exec.LookPath("/usr/sbin/" + program)
		if path == "" {
			missing(s.t, "needs a database server: %v", err)
		}
	}
	return path
}

func (s *databaseServer) file(name, text string) string {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *databaseServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.find(program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir}
	return cmd
}

func (s *databaseServer) run(cmd *exec.Cmd) {
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
}

// start has the server stopped by a signal as the test ends.
func (s *databaseServer) start(cmd *exec.Cmd, stop os.Signal, isReady func() bool) {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(stop) }
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(time.Minute); !isReady(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			s.t.Fatalf("%v has not started:\n%s", cmd, text)
		}
	}
}
