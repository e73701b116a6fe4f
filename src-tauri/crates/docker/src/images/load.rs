//! Copies images into nodes. Each is read once, and streamed to all the nodes that lack it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::time::Duration;

use bollard::query_parameters::ListImagesOptions;
use bytes::Bytes;
use futures::channel::mpsc;
use futures::future::{join_all, try_join_all};
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt};
use skerry_core::error::LogError;
use skerry_core::provider::Progress;
use skerry_core::spec::values::ByteSize;
use skerry_core::text::{counted, listed, quoted};
use skerry_core::{Code, Error, Result};
use skerry_node::health::BOOT_TIMEOUT;
use skerry_node::runtime::{AWAIT_CONTAINERD, Machine};

use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::images::archive::NamedImage;
use crate::images::reference::ImageReference;
use crate::images::{archive, local, pull};

const EXPORT_TIMEOUT: Duration = Duration::from_secs(3600);
/// The number of chunks by which a node may fall behind the others.
const BACKLOG: usize = 16;
const CHUNK_BYTES: u64 = 1 << 20;

/// The script that imports an archive from standard input, for the platform in `$1` only.
///
/// Docker's containerd store lists other platforms in an archive without holding them. Left to itself, ctr would also
/// want those that the processor can run, such as 386 on amd64 and arm on arm64.
const IMPORT: &str = r#"snapshotter=$(containerd config dump 2>/dev/null | sed -nE "s/^ *snapshotter = ['\"]([a-z-]+)['\"]/\1/p" | sed -n 1p)
ctr -n k8s.io images import --local --platform "$1" --snapshotter "${snapshotter:-overlayfs}" -"#;

/// The script that prints each image named in its arguments with all of its digests. Docker's classic store knows an
/// image by its configuration, and its containerd store by its manifest or index.
const LIST_DIGESTS: &str = r#"parts() { ctr -n k8s.io content get "$1" 2>/dev/null | jq -r '.config.digest // .manifests[]?.digest' || true; }
ctr -n k8s.io images list | while read -r name type digest _; do
  [[ " $* " == *" $name "* ]] || continue
  inner=$(parts "$digest")
  [[ $type != *index* && $type != *list* ]] || for manifest in $inner; do inner+=" $(parts "$manifest")"; done
  echo "$name" "$digest" $inner
done"#;

#[derive(Clone, Copy, PartialEq)]
enum SourceKind {
    DockerImage,
    Archive,
}

/// One of Docker's images or an archive, from which images can be loaded.
struct Source {
    /// The reference or the path, as the user gave it.
    title: String,
    kind: SourceKind,
    bytes: u64,
    images: Vec<NamedImage>,
}

/// Returns one of Docker's images as a source, or `None` if Docker lacks it. It fails if pods could not use the
/// image.
async fn docker_source(daemon: &Daemon, reference: &str) -> Result<Option<Source>> {
    let refuse = |message: String, remedy: String| Err(Error::new(Code::Invalid, message).remedy(remedy));
    let parsed = match ImageReference::parse(reference) {
        Ok(parsed) => parsed,
        Err(error) => return refuse(error.message, "Write it like shop:dev.".into()),
    };
    let untagged = || {
        refuse(
            format!("{reference} is not a tag, and pods find a loaded image by its tag."),
            "Give it one with `docker tag`.".into(),
        )
    };
    if parsed.digest().is_some() {
        return untagged();
    }
    let Some(found) =
        daemon.docker.inspect_image(reference).await.if_present().for_job("inspect an image")?
    else {
        return Ok(None);
    };
    let name = parsed.containerd_name();
    if !found.repo_tags.iter().flatten().any(|tag| ImageReference::unchecked(tag).containerd_name() == name) {
        return untagged();
    }
    let wanted = &daemon.info.architecture;
    if let Some(built_for) = found.architecture.filter(|actual| !actual.is_empty() && actual != wanted) {
        return refuse(
            format!("{reference} is for {built_for}, and the nodes are {wanted}."),
            format!("Build or pull it with --platform linux/{wanted}."),
        );
    }
    let id = found.id.unwrap_or_default();
    let bytes = found.size.unwrap_or_default().unsigned_abs();
    Ok(Some(Source {
        title: reference.into(),
        kind: SourceKind::DockerImage,
        bytes,
        images: vec![NamedImage { name, id }],
    }))
}

/// Returns the tags of Docker's images, newest first, except those of node images.
pub async fn candidates(daemon: &Daemon) -> Result<Vec<String>> {
    let mut all = daemon.docker.list_images(None::<ListImagesOptions>).await.for_job("list its images")?;
    all.sort_by_key(|image| std::cmp::Reverse(image.created));
    let node_images = local::list(daemon).await?;
    let is_for_pods =
        |tag: &String| !tag.contains("<none>") && node_images.iter().all(|image| image.reference != *tag);
    Ok(all.into_iter().flat_map(|image| image.repo_tags).filter(is_for_pods).collect())
}

/// Returns the image's id, if Docker has it. It fails if the image could not be loaded into nodes.
pub async fn identify(daemon: &Daemon, reference: &str) -> Result<Option<String>> {
    Ok(docker_source(daemon, reference)
        .await?
        .and_then(|mut source| source.images.pop())
        .map(|image| image.id))
}

/// Returns a source for each image and each archive, and fails if one is missing.
async fn sources(daemon: &Daemon, images: &[String], archives: &[String]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for reference in images {
        sources.push(docker_source(daemon, reference).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("Docker has no image {}.", quoted(reference)))
                .remedy("Build or pull it first. `docker images` shows those that it has.")
        })?);
    }
    for path in archives {
        let title = path.clone();
        let listing = tokio::task::spawn_blocking(move || archive::images(&title)).await;
        let images = listing.map_err(|error| archive::unreadable(path, error))??;
        let bytes =
            std::fs::metadata(path).or_debug("reading an archive's size").map_or(0, |file| file.len());
        sources.push(Source { title: path.clone(), kind: SourceKind::Archive, bytes, images });
    }
    Ok(sources)
}

/// The images that a node has. Each name leads to the digests of its index, its manifests and their configurations.
struct NodeStore(HashMap<String, Vec<String>>);

impl NodeStore {
    /// Asks each node which of the named images it has.
    async fn of_each(nodes: &[Machine], names: &[String]) -> Result<Vec<Self>> {
        let script = format!("{AWAIT_CONTAINERD}; {LIST_DIGESTS}");
        let tables = with_node_timeout(try_join_all(
            nodes.iter().map(|node| node.run_with("list its images", &script, names)),
        ))
        .await?;
        let row = |line: &str| {
            let mut cells = line.split_whitespace().map(String::from);
            Some((cells.next()?, cells.collect()))
        };
        Ok(tables.iter().map(|table| Self(table.lines().filter_map(row).collect())).collect())
    }

    /// Returns whether the node has all of the source's images, in the same versions.
    fn has(&self, source: &Source) -> bool {
        source
            .images
            .iter()
            .all(|NamedImage { name, id }| self.0.get(name).is_some_and(|digests| digests.contains(id)))
    }
}

/// Returns the sources, and what each node has of their images.
async fn compare(
    daemon: &Daemon,
    nodes: &[Machine],
    images: &[String],
    archives: &[String],
) -> Result<(Vec<Source>, Vec<NodeStore>)> {
    let sources = sources(daemon, images, archives).await?;
    let names: Vec<_> =
        sources.iter().flat_map(|source| &source.images).map(|image| image.name.clone()).collect();
    Ok((sources, NodeStore::of_each(nodes, &names).await?))
}

async fn with_node_timeout<T>(asking: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(BOOT_TIMEOUT, asking).await.unwrap_or_else(|_| {
        Err(Error::new(Code::Timeout, "A node does not tell which images it has.")
            .remedy("Applying the cluster's spec repairs it."))
    })
}

/// Returns those of the images, and those of the archives, that some node lacks.
pub async fn missing(
    daemon: &Daemon,
    nodes: &[Machine],
    images: &[String],
    archives: &[String],
) -> Result<(Vec<String>, Vec<String>)> {
    let (sources, stores) = compare(daemon, nodes, images, archives).await?;
    let lacking = |kind| {
        let sources = sources
            .iter()
            .filter(|source| source.kind == kind && !stores.iter().all(|store| store.has(source)));
        sources.map(|source| source.title.clone()).collect()
    };
    Ok((lacking(SourceKind::DockerImage), lacking(SourceKind::Archive)))
}

/// Returns those of a spec's images that some node lacks. If Docker no longer has an image, any version of it in a
/// node will do.
pub async fn absent(daemon: &Daemon, nodes: &[Machine], images: &[String]) -> Result<Vec<String>> {
    let names: Vec<_> =
        images.iter().map(|reference| ImageReference::unchecked(reference).containerd_name()).collect();
    let stores = NodeStore::of_each(nodes, &names).await?;
    let mut absent = Vec::new();
    for (reference, name) in images.iter().zip(&names) {
        let source =
            docker_source(daemon, reference).await.or_debug("looking for an image to load").flatten();
        let has_image = |store: &NodeStore| match &source {
            Some(source) => store.has(source),
            None => store.0.contains_key(name),
        };
        if !stores.iter().all(has_image) {
            absent.push(reference.clone());
        }
    }
    Ok(absent)
}

/// Copies the images and archives into each node that lacks them. Images that Docker lacks are downloaded first.
pub async fn run(
    daemon: &Daemon,
    nodes: &[Machine],
    images: &[String],
    archives: &[String],
    progress: &dyn Progress,
) -> Result<()> {
    let images = &absent(daemon, nodes, images).await?;
    for reference in images {
        pull::require(daemon, reference, progress).await?;
    }
    let (sources, stores) = compare(daemon, nodes, images, archives).await?;
    // Images for the same nodes go in one stream, so that the layers which they share are sent once.
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for source in &sources {
        let lacking: Vec<_> = (0..nodes.len()).filter(|index| !stores[*index].has(source)).collect();
        let archive = (source.kind == SourceKind::Archive).then_some(&source.title);
        batches.entry((archive, lacking)).or_default().push(source);
    }
    let mut reached = BTreeSet::new();
    for ((_, lacking), batch) in batches.into_iter().filter(|((_, lacking), _)| !lacking.is_empty()) {
        send(daemon, &batch, &lacking.iter().map(|index| &nodes[*index]).collect::<Vec<_>>(), progress)
            .await?;
        reached.extend(lacking);
    }
    progress.advance(&format!("into {} of {}", reached.len(), counted(nodes.len(), "node")), None);
    Ok(())
}

/// Streams a batch, which is either one archive or several of Docker's images.
fn read<'a>(daemon: &'a Daemon, batch: &[&Source]) -> BoxStream<'a, Result<Bytes>> {
    if let [Source { kind: SourceKind::Archive, title, .. }] = batch {
        return read_archive(title.clone());
    }
    let names: Vec<_> =
        batch.iter().flat_map(|source| &source.images).map(|image| image.name.as_str()).collect();
    // Docker may write the whole archive before it sends any.
    daemon
        .docker
        .clone()
        .with_timeout(EXPORT_TIMEOUT)
        .export_images(&names)
        .map(|chunk| chunk.for_job("export the images"))
        .boxed()
}

/// Streams an archive, which a thread of its own reads and decompresses.
fn read_archive(path: String) -> BoxStream<'static, Result<Bytes>> {
    let (mut sender, chunks) = mpsc::channel(1);
    std::thread::spawn(move || {
        // This fails only when the receiver has stopped reading, for a reason that it reports itself.
        let mut pass_on = |chunk| futures::executor::block_on(sender.send(chunk)).is_ok();
        let outcome = archive::content(&path).and_then(|mut content| {
            loop {
                let mut chunk = Vec::new();
                let length = content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
                if length == 0 || !pass_on(Ok(chunk.into())) {
                    return Ok(());
                }
            }
        });
        if let Err(error) = outcome {
            let error = archive::unreadable(&path, error);
            tracing::debug!("reading an image archive failed: {error}");
            pass_on(Err(error));
        }
    });
    chunks.boxed()
}

/// Streams a batch to the nodes, which import it as it arrives.
async fn send(daemon: &Daemon, batch: &[&Source], nodes: &[&Machine], progress: &dyn Progress) -> Result<()> {
    let (mut senders, inputs): (Vec<_>, Vec<_>) = nodes.iter().map(|_| mpsc::channel(BACKLOG)).unzip();
    let title =
        listed(batch.iter().map(|source| source.title.rsplit(['/', '\\']).next().unwrap_or_default()));
    let total: u64 = batch.iter().map(|source| source.bytes).sum();
    tracing::info!(images = title, bytes = total, nodes = nodes.len(), "loading images into nodes");
    let mut chunks = read(daemon, batch);
    let sending = async move {
        let mut sent = 0;
        while let Some(chunk) = chunks.next().await.transpose()? {
            sent += chunk.len() as u64;
            let outcomes = join_all(senders.iter_mut().map(|sender| sender.send(chunk.clone()))).await;
            // A node that stops reading has failed, and its import reports why.
            if outcomes.iter().all(Result::is_err) {
                break;
            }
            let percent = (sent * 100).checked_div(total).unwrap_or(0).min(99) as u8;
            progress.advance(&format!("{title}, {}", ByteSize(sent).rounded()), Some(percent));
        }
        Ok::<_, Error>(())
    };
    let platform = [daemon.info.platform()];
    let imports = nodes
        .iter()
        .zip(inputs)
        .map(|(node, input)| node.run_with_stdin("import the images", IMPORT, &platform, input));
    let (sent, imported) = tokio::join!(sending, join_all(imports));
    sent.and(imported.into_iter().collect::<Result<()>>().map_err(|error| {
        error.remedy(format!(
            "Check that the image is whole and is for linux/{}, and that Docker's disk has room.",
            daemon.info.architecture
        ))
    }))
}
