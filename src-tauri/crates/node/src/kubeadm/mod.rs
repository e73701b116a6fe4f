//! kubeadm's documents, and the user's patches to them. Nothing here needs a cluster to exist.

mod documents;
mod networking;
mod patches;
mod review;

pub(crate) use self::documents::{Documents, KubeadmInputs, POD_PATCHES_FOLDER, taint_object};
pub use self::networking::Networking;
pub use self::patches::networking;
pub(crate) use self::patches::{NODE_LABELS, apply, volatile_etcd_folder, with_listed_arguments};
pub use self::review::{PatchReview, review};
