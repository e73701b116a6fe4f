//! A kubeadm cluster whose nodes are pods of another cluster, the hub.
//!
//! A node is three objects there: a PersistentVolumeClaim with its `/var`, a Secret that stands for its machine, and a
//! pod for as long as that machine runs. Each module uses only those above it in this list:
//!
//! | Modules | Subject |
//! |---|---|
//! | `images`, `size`, `obstacles` | Which image a spec gets, what a node asks of the hub, and why the hub holds one back |
//! | `hub`, `ranges` | One cluster's access to its own objects, and address ranges that the hub does not use |
//! | `objects` | The objects that are made |
//! | `machines` | Running, entering, resizing and stopping a node's pod |
//! | `runtime` | `NodeRuntime`, from those parts |
//! | `preflight`, `clusters`, `provider` | What the operator calls |

#![warn(missing_docs)]

mod clusters;
mod hub;
mod images;
mod machines;
mod objects;
mod obstacles;
mod preflight;
mod provider;
mod ranges;
mod runtime;
mod size;

pub use self::provider::PodsProvider;
