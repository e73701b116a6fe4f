-- Refers to its cluster by name, because an export outlives the replacement of its cluster.
CREATE TABLE exports (
  cluster TEXT NOT NULL,
  tool TEXT NOT NULL,
  path TEXT NOT NULL,
  -- What it takes to withdraw it, as JSON.
  memory TEXT NOT NULL,
  PRIMARY KEY (cluster, tool, path)
) STRICT;

CREATE TABLE settings (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT;
