-- The keys of the actions that the user approved, as JSON. Operations of earlier formats have none.
CREATE TABLE operation_keys (
  operation INTEGER PRIMARY KEY REFERENCES operations (id),
  keys TEXT NOT NULL
) STRICT;
