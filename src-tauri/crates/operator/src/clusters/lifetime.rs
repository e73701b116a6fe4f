//! When a cluster is deleted.

use jiff::{SignedDuration, Timestamp};
use skerry_core::Problem;
use skerry_core::spec::values::Seconds;
use skerry_core::text::quoted;
use skerry_crds::names::{EXPIRES_ANNOTATION, NEVER};

/// Returns the end of a lifetime: that of the annotation if there is one, or else `ttl` after `since`.
pub fn expiry(
    annotation: Option<&str>,
    ttl: Option<Seconds>,
    since: Option<Timestamp>,
) -> Result<Option<Timestamp>, Problem> {
    match annotation.map(str::trim) {
        None => Ok(since
            .zip(ttl)
            .and_then(|(since, ttl)| since.checked_add(SignedDuration::from_secs(ttl.0.into())).ok())),
        Some(NEVER) => Ok(None),
        Some(text) => text.parse().map(Some).map_err(|_| {
            Problem::new(
                "metadata.annotations",
                format!("{EXPIRES_ANNOTATION} cannot be {}, so the cluster is kept for now.", quoted(text)),
                format!("Write a time such as 2030-01-31T18:00:00Z, or {NEVER}."),
            )
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_annotation_takes_precedence_over_the_ttl() {
        let end = |annotation| {
            let end = expiry(annotation, Some(Seconds(90)), Some(Timestamp::UNIX_EPOCH));
            end.map(|end| end.map(Timestamp::as_second)).map_err(|problem| problem.field)
        };
        assert_eq!(end(None), Ok(Some(90)));
        assert_eq!(end(Some("1970-01-01T02:00:00+01:00")), Ok(Some(3600)));
        assert_eq!(end(Some("never")), Ok(None));
        assert_eq!(end(Some("tomorrow")), Err("metadata.annotations".into()));
    }

    #[test]
    fn a_ttl_does_not_run_before_the_cluster_is_ready() {
        assert_eq!(expiry(None, Some(Seconds(90)), None), Ok(None));
    }
}
