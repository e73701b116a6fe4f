CREATE TABLE connections (
  name TEXT PRIMARY KEY,
  provider TEXT NOT NULL,
  -- All but the secret, as JSON.
  settings TEXT NOT NULL,
  -- Where the secret is, as JSON.
  vault TEXT NOT NULL,
  saved_at TEXT NOT NULL
) STRICT;
