//! etcd and kube-apiserver on loopback, with no node, as controller-runtime's envtest has them.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::audit;
use crate::pki::Authority;
use crate::process::Process;
use crate::wait::until;

pub struct ControlPlane {
    processes: Vec<Process>,
    authority: Authority,
    port: u16,
    folder: TempDir,
}

impl ControlPlane {
    /// Returns once the API server listens, which is before it is ready.
    pub fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, etcd_port, peer_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let folder = tempfile::tempdir().unwrap();
        let mut this = Self { processes: Vec::new(), authority: Authority::new(), port, folder };
        this.authority.write_server_files(this.folder());
        std::fs::write(this.folder().join("audit.json"), audit::policy()).unwrap();

        let etcd = format!("http://127.0.0.1:{etcd_port}");
        this.run(
            "etcd",
            &format!(
                "--data-dir=etcd --listen-client-urls={etcd} --advertise-client-urls={etcd}
                --listen-peer-urls=http://127.0.0.1:{peer_port} --unsafe-no-fsync
                --heartbeat-interval=20 --election-timeout=100 --experimental-watch-progress-notify-interval=1s"
            ),
        );
        this.await_listener(etcd_port);
        // Nothing makes service accounts, and a thousand clusters need as many Services.
        this.run(
            "kube-apiserver",
            &format!(
                "--etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={port}
                --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
                --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt
                --service-account-issuer=https://kubernetes.default.svc
                --service-account-key-file=server.crt --service-account-signing-key-file=server.key
                --authorization-mode=RBAC --allow-privileged --service-cluster-ip-range=10.96.0.0/16
                --disable-admission-plugins=ServiceAccount
                --enable-admission-plugins=OwnerReferencesPermissionEnforcement
                --audit-policy-file=audit.json --audit-log-path=audit.log --audit-log-maxsize=1000"
            ),
        );
        this.await_listener(port);
        this
    }

    /// Starts the controllers that delete the objects whose owner or namespace has gone.
    pub fn start_garbage_collector(&mut self, kubeconfig: &Path) {
        let flags = "--controllers=garbage-collector-controller,namespace-controller
            --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=500";
        let mut command = Command::new("kube-controller-manager");
        command.args(flags.split_whitespace()).arg("--kubeconfig").arg(kubeconfig);
        self.processes.push(Process::start(&mut command, &self.folder().join("kube-controller-manager.log")));
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a kubeconfig for the user, and returns its path.
    pub fn write_kubeconfig(&self, user: &str, group: Option<&str>) -> PathBuf {
        let path = kubeconfig_path(self.folder(), user);
        let server = format!("https://127.0.0.1:{}", self.port);
        std::fs::write(&path, self.authority.kubeconfig(&server, user, group)).unwrap();
        path
    }

    fn run(&mut self, program: &str, flags: &str) {
        let mut command = Command::new(program);
        command.args(flags.split_whitespace()).current_dir(self.folder());
        self.processes.push(Process::start(&mut command, &self.folder().join(format!("{program}.log"))));
    }

    /// Fails with the log of any program that has ended.
    pub fn assert_running(&mut self) {
        self.processes.iter_mut().for_each(Process::assert_running);
    }

    fn await_listener(&mut self, port: u16) {
        until("the control plane to listen", || {
            self.assert_running();
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
    }
}

/// Returns where a user's kubeconfig is. A service account's has only its last name, since `KUBECONFIG` is split at colons.
pub fn kubeconfig_path(folder: &Path, user: &str) -> PathBuf {
    folder.join(format!("{}.kubeconfig", user.rsplit(':').next().unwrap_or(user)))
}
