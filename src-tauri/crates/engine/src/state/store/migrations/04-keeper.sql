-- Apart from the clusters, so that a lifetime can change while an operation holds its cluster.
CREATE TABLE tenures (
  cluster_id TEXT PRIMARY KEY,
  tenure TEXT NOT NULL
) STRICT;

CREATE TABLE ready_pools (
  name TEXT PRIMARY KEY,
  pool TEXT NOT NULL,
  setback TEXT NOT NULL DEFAULT 'null'
) STRICT;
