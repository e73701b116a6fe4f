//! Copies images into nodes: read once, and streamed to all that lack them.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::time::Duration;

use bollard::query_parameters::ListImagesOptions;
use bytes::Bytes;
use futures::channel::mpsc;
use futures::future::{join_all, try_join_all};
use futures::stream::BoxStream;
use futures::{SinkExt, StreamExt};
use skerry_core::provider::Progress;
use skerry_core::spec::values::ByteSize;
use skerry_core::text::{counted, listed, quoted};
use skerry_core::{Code, Error, Result};
use skerry_node::health::BOOT_TIMEOUT;
use skerry_node::runtime::{AWAIT_CONTAINERD, Machine};

use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::images::reference::{Image, full_name};
use crate::images::{archive, local, pull};

const EXPORT_LIMIT: Duration = Duration::from_secs(3600);
/// How far a node may fall behind the others, in chunks.
const BACKLOG: usize = 16;
const CHUNK_BYTES: u64 = 1 << 20;

/// Only the platform in `$1`: Docker's containerd store lists others in an archive without holding them.
/// Left to itself, ctr also wants those that the processor can run, such as 386 on amd64 and arm on arm64.
const IMPORT: &str = r#"snapshotter=$(containerd config dump 2>/dev/null | sed -nE "s/^ *snapshotter = ['\"]([a-z-]+)['\"]/\1/p" | sed -n 1p)
ctr -n k8s.io images import --local --platform "$1" --snapshotter "${snapshotter:-overlayfs}" -"#;

/// Docker's classic store knows an image by its configuration, and its containerd store by its manifest or index.
const LIST_DIGESTS: &str = r#"parts() { ctr -n k8s.io content get "$1" 2>/dev/null | jq -r '.config.digest // .manifests[]?.digest' || true; }
ctr -n k8s.io images list | while read -r name type digest _; do
  [[ " $* " == *" $name "* ]] || continue
  inner=$(parts "$digest")
  [[ $type != *index* && $type != *list* ]] || for manifest in $inner; do inner+=" $(parts "$manifest")"; done
  echo "$name" "$digest" $inner
done"#;

/// One of the engine's images, or an archive.
struct Source {
    /// As the user gave it.
    title: String,
    is_archive: bool,
    bytes: u64,
    images: Vec<Image>,
}

/// Absent if the engine lacks it.
async fn of_engine(daemon: &Daemon, reference: &str) -> Result<Option<Source>> {
    let refuse = |message: String, remedy: String| Err(Error::new(Code::Invalid, message).remedy(remedy));
    if let Err(fault) = local::check_reference(reference) {
        return refuse(fault.message, "Write it like shop:dev.".into());
    }
    let untagged = || {
        refuse(
            format!("{reference} is not a tag, and pods find a loaded image by its tag."),
            "Give it one with `docker tag`.".into(),
        )
    };
    if reference.contains('@') {
        return untagged();
    }
    let Some(found) = daemon.docker.inspect_image(reference).await.if_present().to("inspect an image")?
    else {
        return Ok(None);
    };
    let name = full_name(reference);
    if !found.repo_tags.iter().flatten().any(|tag| full_name(tag) == name) {
        return untagged();
    }
    let wanted = &daemon.info.architecture;
    if let Some(built_for) = found.architecture.filter(|it| !it.is_empty() && it != wanted) {
        return refuse(
            format!("{reference} is for {built_for}, and the nodes are {wanted}."),
            format!("Build or pull it with --platform linux/{wanted}."),
        );
    }
    let (id, bytes) = (found.id.unwrap_or_default(), found.size.unwrap_or_default().unsigned_abs());
    Ok(Some(Source { title: reference.into(), is_archive: false, bytes, images: vec![Image { name, id }] }))
}

/// The engine's tags, newest first, but for those of node images.
pub async fn candidates(daemon: &Daemon) -> Result<Vec<String>> {
    let mut all = daemon.docker.list_images(None::<ListImagesOptions>).await.to("list its images")?;
    all.sort_by_key(|image| std::cmp::Reverse(image.created));
    let of_nodes = local::list(daemon).await?;
    let is_for_pods = |tag: &String| !tag.contains("<none>") && of_nodes.iter().all(|(node, _)| node != tag);
    Ok(all.into_iter().flat_map(|image| image.repo_tags).filter(is_for_pods).collect())
}

/// The image's id, if the engine has it. Fails if it could not be loaded.
pub async fn identify(daemon: &Daemon, reference: &str) -> Result<Option<String>> {
    Ok(of_engine(daemon, reference).await?.and_then(|mut source| source.images.pop()).map(|image| image.id))
}

async fn sources(daemon: &Daemon, images: &[String], archives: &[String]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for reference in images {
        sources.push(of_engine(daemon, reference).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("Docker has no image {}.", quoted(reference)))
                .remedy("Build or pull it first. `docker images` shows those that it has.")
        })?);
    }
    for path in archives {
        let title = path.clone();
        let listing = tokio::task::spawn_blocking(move || archive::images(&title)).await;
        let images = listing.map_err(|error| archive::unreadable(path, error))??;
        let bytes = std::fs::metadata(path).map_or(0, |file| file.len());
        sources.push(Source { title: path.clone(), is_archive: true, bytes, images });
    }
    Ok(sources)
}

/// For each of the names that the node has: the digests of its index, its manifests and their configurations.
struct Store(HashMap<String, Vec<String>>);

impl Store {
    async fn of_each(nodes: &[Machine], names: &[String]) -> Result<Vec<Self>> {
        let script = format!("{AWAIT_CONTAINERD}; {LIST_DIGESTS}");
        let tables =
            promptly(try_join_all(nodes.iter().map(|node| node.run_with("list its images", &script, names))))
                .await?;
        let row = |line: &str| {
            let mut cells = line.split_whitespace().map(String::from);
            Some((cells.next()?, cells.collect()))
        };
        Ok(tables.iter().map(|table| Self(table.lines().filter_map(row).collect())).collect())
    }

    fn has(&self, source: &Source) -> bool {
        source
            .images
            .iter()
            .all(|Image { name, id }| self.0.get(name).is_some_and(|digests| digests.contains(id)))
    }
}

async fn compare(
    daemon: &Daemon,
    nodes: &[Machine],
    images: &[String],
    archives: &[String],
) -> Result<(Vec<Source>, Vec<Store>)> {
    let sources = sources(daemon, images, archives).await?;
    let names: Vec<_> =
        sources.iter().flat_map(|source| &source.images).map(|image| image.name.clone()).collect();
    Ok((sources, Store::of_each(nodes, &names).await?))
}

async fn promptly<T>(asking: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(BOOT_TIMEOUT, asking).await.unwrap_or_else(|_| {
        Err(Error::new(Code::Timeout, "A node does not tell which images it has.")
            .remedy("Applying the cluster's spec repairs it."))
    })
}

/// Those of the images and of the archives that some node lacks.
pub async fn missing(
    daemon: &Daemon,
    nodes: &[Machine],
    images: &[String],
    archives: &[String],
) -> Result<(Vec<String>, Vec<String>)> {
    let (sources, stores) = compare(daemon, nodes, images, archives).await?;
    let lacking = |is_archive| {
        let sources = sources
            .iter()
            .filter(|it| it.is_archive == is_archive && !stores.iter().all(|store| store.has(it)));
        sources.map(|source| source.title.clone()).collect()
    };
    Ok((lacking(false), lacking(true)))
}

/// Those of a spec's images that some node lacks. One that the engine no longer has may be there in any version.
pub async fn absent(daemon: &Daemon, nodes: &[Machine], images: &[String]) -> Result<Vec<String>> {
    let names: Vec<_> = images.iter().map(|reference| full_name(reference)).collect();
    let (stores, mut absent) = (Store::of_each(nodes, &names).await?, Vec::new());
    for reference in images {
        let source = of_engine(daemon, reference).await.ok().flatten();
        let has = |store: &Store| {
            source.as_ref().map_or_else(|| store.0.contains_key(&full_name(reference)), |it| store.has(it))
        };
        absent.extend((!stores.iter().all(has)).then(|| reference.clone()));
    }
    Ok(absent)
}

/// Copies the images and archives into each node that lacks them. Images that the engine lacks are downloaded first.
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
        batches.entry((source.is_archive.then_some(&source.title), lacking)).or_default().push(source);
    }
    let mut reached = std::collections::BTreeSet::new();
    for ((_, lacking), batch) in batches.into_iter().filter(|((_, lacking), _)| !lacking.is_empty()) {
        send(daemon, &batch, &lacking.iter().map(|index| &nodes[*index]).collect::<Vec<_>>(), progress)
            .await?;
        reached.extend(lacking);
    }
    progress.advance(&format!("into {} of {}", reached.len(), counted(nodes.len(), "node")), None);
    Ok(())
}

fn read<'a>(daemon: &'a Daemon, batch: &[&Source]) -> BoxStream<'a, Result<Bytes>> {
    if let [Source { is_archive: true, title, .. }] = batch {
        let (path, (mut sender, chunks)) = (title.clone(), mpsc::channel(1));
        std::thread::spawn(move || {
            let mut pass = |chunk| futures::executor::block_on(sender.send(chunk)).is_ok();
            let outcome = archive::content(&path).and_then(|mut content| {
                loop {
                    let mut chunk = Vec::new();
                    if content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0
                        || !pass(Ok(chunk.into()))
                    {
                        return Ok(());
                    }
                }
            });
            outcome.map_err(|error| pass(Err(archive::unreadable(&path, error)))).ok();
        });
        return chunks.boxed();
    }
    let names: Vec<_> =
        batch.iter().flat_map(|source| &source.images).map(|image| image.name.as_str()).collect();
    // The engine may write the whole archive before it sends any.
    daemon
        .docker
        .clone()
        .with_timeout(EXPORT_LIMIT)
        .export_images(&names)
        .map(|chunk| chunk.to("export the images"))
        .boxed()
}

async fn send(daemon: &Daemon, batch: &[&Source], nodes: &[&Machine], progress: &dyn Progress) -> Result<()> {
    let (mut senders, inputs): (Vec<_>, Vec<_>) = nodes.iter().map(|_| mpsc::channel(BACKLOG)).unzip();
    let title =
        listed(batch.iter().map(|source| source.title.rsplit(['/', '\\']).next().unwrap_or_default()));
    let total: u64 = batch.iter().map(|source| source.bytes).sum();
    let mut chunks = read(daemon, batch);
    let sending = async move {
        let mut sent = 0;
        while let Some(chunk) = chunks.next().await.transpose()? {
            sent += chunk.len() as u64;
            // A node that has failed says why itself.
            if join_all(senders.iter_mut().map(|sender| sender.send(chunk.clone())))
                .await
                .iter()
                .all(Result::is_err)
            {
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
