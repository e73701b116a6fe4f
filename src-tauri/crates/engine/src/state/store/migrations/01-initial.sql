CREATE TABLE clusters (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  -- The name, labels and spec, as JSON.
  intent TEXT NOT NULL,
  revision INTEGER NOT NULL,
  phase TEXT NOT NULL,
  place_id TEXT NOT NULL,
  endpoint TEXT NOT NULL,
  created_at TEXT NOT NULL
) STRICT;

-- Refers to its cluster by name alone, because history outlives clusters.
CREATE TABLE operations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  cluster TEXT NOT NULL,
  kind TEXT NOT NULL,
  origin TEXT NOT NULL,
  status TEXT NOT NULL,
  started_at TEXT NOT NULL,
  duration_ms INTEGER,
  intent TEXT NOT NULL,
  actions TEXT NOT NULL,
  steps TEXT NOT NULL,
  notices TEXT NOT NULL DEFAULT '[]',
  error TEXT NOT NULL DEFAULT 'null',
  cancel_requested INTEGER NOT NULL DEFAULT 0,
  dismissed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX operations_by_cluster ON operations (cluster, id);
CREATE INDEX operations_by_status ON operations (status);

CREATE TABLE logs (
  operation INTEGER NOT NULL REFERENCES operations (id),
  source TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX logs_by_operation ON logs (operation);

CREATE TABLE templates (
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  spec TEXT NOT NULL
) STRICT;
INSERT INTO templates VALUES
  ('Single node', '{"timeouts": {}, "docker": {}, "nodePools": []}'),
  ('Three nodes', '{"timeouts": {}, "docker": {}, "nodePools": [{"name": "worker", "count": 2, "labels": {}, "taints": []}]}');
