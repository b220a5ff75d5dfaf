//! Streams the source into the function's claim, through a short-lived pod.

use std::{
    io::{self, BufWriter},
    time::Duration,
};

use func_deployers::{Error, Id, Object, Result};
use kube::api::AttachParams;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio_util::io::SyncIoBridge;

use crate::{Event, Pipeline, Tekton, UtilImage, archive::Archive, objects::Part, pipeline::SOURCE_FOLDER};

/// The one command that the `sh` of either func's image knows. It empties its working folder first.
pub const RECEIVE: [&str; 3] = ["sh", "-c", "umask 0000 && exec tar -xmf -"];
const BUFFER: usize = 64 << 10;
/// For the pod to take a buffer, and to answer after the last.
const PATIENCE: Duration = Duration::from_secs(120);

impl Tekton {
    /// Replaces the source in the function's claim. The cache beside it is not even mounted.
    pub async fn upload(&self, pipeline: &Pipeline, util: &UtilImage, archive: Archive) -> Result<()> {
        self.events.emit(Event::Uploading);
        let adapt = |mut pod: Object| {
            let container = &mut pod["spec"]["containers"][0];
            container["workingDir"] = json!("/source");
            container["volumeMounts"] = json!([{"name": "claim", "mountPath": "/source", "subPath": SOURCE_FOLDER}]);
            let claim =
                json!({"name": "claim", "persistentVolumeClaim": {"claimName": Part::Main.name(&self.function)}});
            pod.with("spec", pipeline.placement(util)).with("spec", json!({"volumes": [claim]}))
        };
        let deployers = self.deployers.clone().with_tunnel_image(util.name.to_string());
        let pod = deployers.start_utility_pod(&self.namespace, "upload", adapt).await?;
        let sent = self.deployers.unless_cancelled(self.send(&pod.id(), archive, pipeline.settings())).await;
        pod.remove().await;
        sent
    }

    async fn send(&self, pod: &Id, archive: Archive, settings: String) -> Result<()> {
        let streams = AttachParams::default().stdin(true).stdout(false).max_stdin_buf_size(BUFFER);
        let (pods, action) = (self.cluster().pods(&pod.namespace), format!("exec in {pod}"));
        let mut process = self.cluster().request(&action, pods.exec(&pod.name, RECEIVE, &streams)).await?;
        let streams = process.stdin().zip(process.stderr()).zip(process.take_status());
        let ((mut input, errors), status) = streams.expect("the streams were asked for");

        let (writer, mut reader) = duplex(BUFFER);
        let writer = BufWriter::with_capacity(BUFFER, SyncIoBridge::new(writer));
        let packing = tokio::task::spawn_blocking(move || archive.write(&settings, writer));
        // `input` stays open: older servers take its end for that of the whole connection.
        let send = async {
            let mut buffer = vec![0; BUFFER];
            while let length @ 1.. = reader.read(&mut buffer).await? {
                let write = input.write_all(&buffer[..length]);
                // If the pod has stopped reading, its answer says why.
                if tokio::time::timeout(PATIENCE, write).await?.is_err() {
                    return Ok(());
                }
            }
            packing.await?
        };
        let answer = async {
            let mut said = String::new();
            errors.take(BUFFER as u64).read_to_string(&mut said).await.ok();
            match status.await.and_then(|status| status.status).as_deref() {
                Some("Success") => Ok(()),
                _ if said.is_empty() => Err(io::Error::other("the connection was lost")),
                _ => Err(io::Error::other(said.trim().to_owned())),
            }
        };
        let silence = async {
            send.await?;
            tokio::time::sleep(PATIENCE).await;
            Err(io::ErrorKind::TimedOut.into())
        };
        let outcome: io::Result<()> = tokio::select! {
            outcome = answer => outcome,
            outcome = silence => outcome,
        };
        outcome.map_err(|cause| {
            let hint =
                "nothing was built: try again; if the claim is full, delete it with kubectl and raise --pvc-size";
            Error::refused("upload_failed", format!("the source could not be uploaded: {cause}"), hint)
        })
    }
}
